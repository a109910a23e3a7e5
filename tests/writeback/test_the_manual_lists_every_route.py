import re

from django.conf import settings

from config.api import api as site_api

TAGS = {"Chats", "crabtalk", "tinyagents", "tinycortex", "VT Code", "Between stores", "Changes to stores"}


def test_the_table_of_operations_has_exactly_the_routes_that_exist():
    manual = (settings.BASE_DIR / "docs/writing.md").read_text()
    listed = {route: bool(mark) for mark, route in re.findall(r"(†?) \| `([A-Z]+ /\S+)` \|", manual)}

    routes = {}
    for path, methods in site_api.get_openapi_schema(path_prefix="/")["paths"].items():
        for method, operation in methods.items():
            if TAGS & set(operation.get("tags", ())):
                route = f"{method.upper()} {re.sub('(source|session|change)_id', 'id', path)}"
                routes[route] = "dry_run" in [each["name"] for each in operation["parameters"]]

    assert listed == routes
