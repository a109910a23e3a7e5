"""Agent definitions and instruction files."""
