"""The full-text index and the search over it."""
