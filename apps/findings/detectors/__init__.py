"""Each module finds one kind of thing in a session. `config/parts.py` lists them."""
