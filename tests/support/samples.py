"""Where each format keeps its sample stores."""

from pathlib import Path

from apps.stores.registry import FORMATS

FORMAT_TESTS = Path(__file__).parent.parent / "formats"


def sample_path(name):
    """`sample_path("crabtalk/typical/store")` is that path among the format's samples."""
    kind, _, rest = name.partition("/")
    return FORMAT_TESTS / kind.replace("-", "_") / "samples" / rest


CASES = [f"{kind}/{path.parent.name}" for kind in FORMATS for path in sorted(sample_path(kind).glob("*/expected.json"))]
