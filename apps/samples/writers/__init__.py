"""One module for each kind of store, which records takes the way that its agent would."""
