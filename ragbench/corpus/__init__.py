"""A user's documents: read them, cut them into chunks, and search them."""
