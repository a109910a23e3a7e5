"""The Tools and Files reports."""
