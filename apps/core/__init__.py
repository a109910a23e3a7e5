"""What every page, API route and command shares."""
