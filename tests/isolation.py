"""Loaded before Django: points every home and agent folder at a scratch folder."""

import atexit
import gc
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from apps.stores.registry import FORMATS


class NoVariables(Mapping):
    """An empty environment that notes what it is asked for."""

    def __init__(self):
        self.asked = set()

    def __getitem__(self, name):
        self.asked.add(name)
        raise KeyError(name)

    def __iter__(self):
        return iter(())

    def __len__(self):
        return 0


def agent_variables(home):
    """The variables by which the formats would find an agent's own folder."""
    environ = NoVariables()
    for store_format in FORMATS.values():
        list(store_format.default_places(home, environ))
    return environ.asked


gc.set_threshold(50_000)  # As the `tracedesk` command does.
scratch = tempfile.mkdtemp(prefix="tracedesk-tests-")
atexit.register(shutil.rmtree, scratch, ignore_errors=True)
for name in (
    *agent_variables(Path(scratch)),
    "XDG_CONFIG_HOME",
    "TRACEDESK_URL",
    "TRACEDESK_DATABASE_URL",
    "TRACEDESK_TOKEN",
):
    os.environ.pop(name, None)
os.environ.update(HOME=scratch, USERPROFILE=scratch, LOCALAPPDATA=scratch, TRACEDESK_HOME=f"{scratch}/data")
os.environ["TRACEDESK_PRICES_URL"] = "off"  # No test may fetch the real list.
if url := os.environ.get("TRACEDESK_TEST_DATABASE_URL"):
    os.environ["TRACEDESK_DATABASE_URL"] = url
