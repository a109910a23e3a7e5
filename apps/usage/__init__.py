"""Tokens, prices and tool figures."""
