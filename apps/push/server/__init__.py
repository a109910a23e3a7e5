"""The receiving side. Nothing that arrives is trusted."""
