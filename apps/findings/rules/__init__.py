"""The pages and routes on which admins add risk rules and switch them off."""
