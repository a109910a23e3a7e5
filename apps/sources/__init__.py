"""A store's folder, who may see it, its problems, and the archive of its raw bytes."""
