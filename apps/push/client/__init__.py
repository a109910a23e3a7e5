"""The sending side: what `tracedesk push` does on a laptop."""
