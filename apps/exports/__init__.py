"""Sessions as files to take away."""
