"""What keeps going wrong across the team, or must not happen."""
