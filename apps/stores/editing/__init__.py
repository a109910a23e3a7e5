"""The kit that formats plan their writes with."""
