"""Git repositories, their commits and pull requests, and the sessions behind each."""
