"""Making a test fail if it holds too much in memory."""

import resource
from contextlib import contextmanager

import psutil

MB = 1024 * 1024


@contextmanager
def memory_cap(more_bytes):
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + more_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
