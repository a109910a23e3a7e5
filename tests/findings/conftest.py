import pytest

from apps.core import long_writes


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    """After a request that writes, a job pauses at each session for other writers. These tests have none."""
    monkeypatch.setattr(long_writes, "PAUSE_S", 0)
