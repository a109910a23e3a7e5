"""The state snapshots of graph runs, and their lineage."""
