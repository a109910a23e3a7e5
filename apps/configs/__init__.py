"""Config files, their revisions, and the one way to save them."""
