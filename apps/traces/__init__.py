"""Where a session's time and tokens went."""
