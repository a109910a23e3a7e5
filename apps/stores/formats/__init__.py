"""One folder for each kind of store. No code outside a format's folder names it."""
