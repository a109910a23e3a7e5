"""Sending sessions from a laptop to a team server."""
