"""Whether sessions went differently after a config changed."""
