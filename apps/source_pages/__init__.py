"""The Sources pages and routes: adding, settings, problems and purging."""
