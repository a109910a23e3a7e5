"""Records what later versions must stay compatible with: `python -m tests.record_interface`."""

import json
import os
from pathlib import Path

SNAPSHOT = Path(__file__).parent / "released" / "openapi.json"
KEYS = SNAPSHOT.with_name("keys.json")


def current_schema():
    from config.api import api

    return json.loads(json.dumps(api.get_openapi_schema(), default=str))


def current_keys(case):
    """What links, comments and the counting of shared requests hang on, by session of a sample."""
    from tests.support.readers import read_store
    from tests.support.samples import sample_path

    sessions, _ = read_store(case.split("/")[0], sample_path(case) / "store")
    shared = {name: [request for request in each.requests if request.shared] for name, each in sessions.items()}
    return {
        name: " ".join(record.key for record in (*each.steps, *each.checkpoints, *shared[name]))
        for name, each in sessions.items()
    }


if __name__ == "__main__":
    import django

    import tests.isolation  # noqa: F401

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    SNAPSHOT.parent.mkdir(exist_ok=True)
    SNAPSHOT.write_text(json.dumps(current_schema(), indent=1, sort_keys=True) + "\n")

    from tests.support.samples import CASES

    KEYS.write_text(json.dumps({case: current_keys(case) for case in CASES}, indent=1, sort_keys=True) + "\n")
