"""Agents' config files: where they are, what they may hold, and how to change one key and no other byte."""
