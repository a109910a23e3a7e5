"""Backup, restore and health checks."""
