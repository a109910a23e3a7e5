"""Records the OpenAPI schema that later versions must stay compatible with: `python -m tests.record_interface`."""

import json
import os
from pathlib import Path

SNAPSHOT = Path(__file__).parent / "released" / "openapi.json"


def current_schema():
    from config.api import api

    return json.loads(json.dumps(api.get_openapi_schema(), default=str))


if __name__ == "__main__":
    import django

    import tests.isolation  # noqa: F401

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    SNAPSHOT.parent.mkdir(exist_ok=True)
    SNAPSHOT.write_text(json.dumps(current_schema(), indent=1, sort_keys=True) + "\n")
