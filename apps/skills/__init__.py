"""Agent skills."""
