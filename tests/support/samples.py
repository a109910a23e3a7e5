"""Where each format keeps its tests and its sample stores."""

from pathlib import Path

from apps.stores.registry import FORMATS


def folder_of_tests(kind):
    return Path(__file__).parents[1] / "formats" / kind.replace("-", "_")


def sample_path(name):
    """`sample_path("crabtalk/typical/store")` is that path among the format's samples."""
    kind, _, rest = name.partition("/")
    return folder_of_tests(kind) / "samples" / rest


def cases_of(kind):
    return [f"{kind}/{path.parent.name}" for path in sorted(sample_path(kind).glob("*/expected.json"))]


CASES = [case for kind in FORMATS for case in cases_of(kind)]
