"""The routes for people’s machines, and those that the machines themselves call."""
