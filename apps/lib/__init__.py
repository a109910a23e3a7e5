"""What every layer uses, with no Django and nothing of any format."""
