"""Composing a file's edits into one diff, from the lines that the edits themselves show."""
