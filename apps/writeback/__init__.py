"""Changing session stores in their own formats."""
