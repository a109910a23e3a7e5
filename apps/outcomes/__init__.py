"""What came of a session: its checks, corrections and commits, prompt by prompt."""
