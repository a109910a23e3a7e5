"""What an owner shares of their sessions here: by project, and one session at a time."""
