"""Turns records into rows. Every way in calls `prepare.prepare_session` and then `run.ingest`."""
