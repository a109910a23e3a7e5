"""Reading the files in stories/. `apps.stores.sampling.scripts` has the shape of those that hold sessions."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from ruamel.yaml import YAML

from apps.stores.sampling.scripts import Beat

T = TypeVar("T")
STORIES = Path(__file__).parent / "stories"


class SampleSource(Struct, forbid_unknown_fields=True):
    name: str
    owner: str
    scripts: list[str] = []  # The stories of its sessions,
    graphs: str = ""  # or of its checkpoint threads.


class ConfigFile(Struct, forbid_unknown_fields=True):
    path: str
    text: str
    days_ago: int = 30  # A path that is given twice was edited on the later day.


class TestRunner(Struct, forbid_unknown_fields=True):
    """How the test-runner agent goes about it, under its first prompt and under its second."""

    model: str
    changed_days_ago: int
    before: list[list[Beat]]
    after: list[list[Beat]]


def story(name: str, shape: type[T]) -> T:
    return msgspec.convert(YAML(typ="safe").load(STORIES / f"{name}.yaml"), shape)
