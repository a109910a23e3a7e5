"""Sessions and their steps: the list and the transcript."""
