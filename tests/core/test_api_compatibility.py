"""Programs written against a release keep working. `python -m tests.record_interface` records a new release."""

import copy
import json

from tests.record_interface import SNAPSHOT, current_schema


def breaks(old, new):
    """What a client of the `old` schema would trip over in the `new` one."""
    for path, methods in old["paths"].items():
        for method, before in methods.items():
            route = f"{method.upper()} {path}"
            if (after := new["paths"].get(path, {}).get(method)) is None:
                yield f"{route} is gone"
                continue
            sides = Sides(old, new)
            yield from sides.compare(route, _parameters(before), _parameters(after), sent=True)
            yield from sides.compare(
                route, _body(before.get("requestBody")), _body(after.get("requestBody")), sent=True
            )
            for status in (status for status in before["responses"] if status.startswith("2")):
                answers = _body(before["responses"][status]), _body(after["responses"].get(status))
                yield from sides.compare(f"{route} {status}", *answers, sent=False)
                yield from [f"{route} no longer answers {status}"] * (status not in after["responses"])


def _body(message):
    return (message or {}).get("content", {}).get("application/json", {}).get("schema", {})


def _parameters(operation):
    parameters = operation.get("parameters", [])
    required = [each["name"] for each in parameters if each.get("required")]
    return {"properties": {each["name"]: each["schema"] for each in parameters}, "required": required}


class Sides:
    def __init__(self, old, new):
        self.old, self.new = old, new

    def compare(self, place, before, after, *, sent):
        before, after = _by_type(self.old, before), _by_type(self.new, after)
        narrow, wide = (before, after) if sent else (after, before)
        if None not in wide and narrow.keys() - wide.keys() - {None}:
            yield f"{place} changed from {sorted(map(str, before))} to {sorted(map(str, after))}"
        for kind in before.keys() & after.keys():
            yield from self._compare_members(place, before[kind], after[kind], sent)

    def _compare_members(self, place, before, after, sent):
        if sent and "enum" in after and not set(before.get("enum", [object()])) <= set(after["enum"]):
            yield f"{place} takes fewer values"
        if sent and (added := set(after.get("required", [])) - set(before.get("required", []))):
            yield f"{place} now requires {sorted(added)}"
        for name, member in before.get("properties", {}).items():
            if name in after.get("properties", {}):
                yield from self.compare(f"{place}.{name}", member, after["properties"][name], sent=sent)
            else:
                yield f"{place}.{name} is gone"
        if "items" in before and "items" in after:
            yield from self.compare(f"{place}[]", before["items"], after["items"], sent=sent)


def _by_type(document, schema):
    if "$ref" in schema:
        return _by_type(document, document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if choices:
        return {kind: each for choice in choices for kind, each in _by_type(document, choice).items()}
    return {schema.get("type"): schema}


def test_the_api_keeps_every_released_route_and_field():
    assert list(breaks(json.loads(SNAPSHOT.read_text()), current_schema())) == []


def test_removing_or_tightening_is_a_break_and_adding_is_not():
    old = json.loads(SNAPSHOT.read_text())
    new = copy.deepcopy(old)
    source = new["components"]["schemas"]["SourceOut"]["properties"]
    source["colour"] = source.pop("writable")
    source["kind"] = {"anyOf": [{"type": "string"}, {"type": "null"}]}
    new["components"]["schemas"]["NewSourcesIn"]["required"].append("owner")
    del new["paths"]["/api/v1/sync"]

    assert {
        "POST /api/v1/sync is gone",
        "GET /api/v1/sources 200.items[].writable is gone",
        "GET /api/v1/sources 200.items[].kind changed from ['string'] to ['null', 'string']",
        "POST /api/v1/sources now requires ['owner']",
    } <= (found := set(breaks(old, new)))
    assert not any("colour" in each for each in found)
