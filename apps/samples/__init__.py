"""The sample data offered on first run."""
