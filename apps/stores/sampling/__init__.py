"""The kit that formats write their sample stores with."""
