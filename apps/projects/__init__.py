"""Which repository each session worked in, and what that project is called. docs/projects.md has the rules."""
