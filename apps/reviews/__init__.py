"""Comments, hand-over, scoring queues, and the effect of config changes."""
