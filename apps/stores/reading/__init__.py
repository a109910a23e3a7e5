"""The kit that formats read with."""
