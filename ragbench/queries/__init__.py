"""Make queries that a corpus can't answer, with answerable controls. docs/queries.md describes the method."""
