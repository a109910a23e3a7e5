"""The agents' on-disk formats: recognise a store, read it into neutral records, plan writes. No Django."""
