import re
from collections import defaultdict

from config.api import api as site_api


def test_all_methods_of_a_path_are_in_one_router():
    """Django sends a path to the first router that has it, which answers 405 for another router's methods."""
    views = defaultdict(set)
    for pattern in (each for each in site_api.urls[0] if getattr(each.callback, "csrf_exempt", False)):
        views[re.sub("<[^>]+>", "*", str(pattern.pattern))].add(id(pattern.callback.__closure__[0].cell_contents))

    assert [path for path, routers in views.items() if len(routers) > 1] == []


def test_an_unknown_route_answers_in_json(api):
    answer = api.call("POST", "/nothing")

    assert (answer.status_code, list(answer.json())) == (404, ["detail"])
