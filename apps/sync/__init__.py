"""The way in from folders: adding stores, noticing which files changed, reading them and handing them to ingest."""
