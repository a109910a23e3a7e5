"""`make dev`: a server for working on Tracedesk. No setting switches it on, and the wheel leaves this folder out."""
