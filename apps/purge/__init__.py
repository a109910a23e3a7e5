"""The only deletion there is: a person's purge, or a source's retention period."""
