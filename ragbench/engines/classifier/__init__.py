"""A small encoder that tells what a response does with its question. docs/classifier.md describes it."""
