"""The only writer of imported rows: discovery, ingest and watching."""
