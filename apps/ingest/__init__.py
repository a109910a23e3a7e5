"""Turns records into rows. Every way in, from a folder or a push, ends here."""
