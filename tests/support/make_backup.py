"""`python -m tests.support.make_backup` saves a small backup made by this version, with its API's answers.

Run it once for each release, and leave the earlier releases' files as they are: every later version must restore them.
"""

import json
import shutil
import tempfile
import tomllib
from pathlib import Path

from tests.support.desk import Desk
from tests.support.samples import sample_path

BACKUPS = Path(__file__).parents[1] / "upkeep" / "backups"
STORES = ("claude-code/traps", "crabtalk/typical", "tinyagents/typical")


def furnish(desk):
    """Fill an installation as a team would. Returns the API client of its server, which is left running."""
    stores = [shutil.copytree(sample_path(case) / "store", desk.home / case.partition("/")[0]) for case in STORES]
    agent = stores[0] / "agents" / "tester.md"
    agent.parent.mkdir(exist_ok=True)
    agent.write_text("---\nname: tester\ndescription: Runs the tests\n---\nRun them all.\n")
    desk.run("import", *stores, "--writable")
    api = desk.client(desk.serve())

    def call(method, route, **body):
        return api.request(method, route, json=body).raise_for_status()

    sessions = api.get("/sessions?limit=500").json()["items"]
    archived = next(each for each in sessions if each["kind"] == "crabtalk" and each["prompts"])
    step = api.get(f"/sessions/{archived['id']}/steps").json()["items"][0]
    call("POST", f"/sessions/{archived['id']}/comments", step_key=step["key"], body="Is this **needed**? ✓")
    question = {"text": "Did it work?", "options": ["Yes", "No"]}
    queue = call("POST", "/queues", name="Weekly", session_ids=[archived["id"]], questions=[question]).json()
    answers = {queue["rubrics"][0]["questions"][0]["key"]: "Yes"}
    call("PUT", f"/queues/{queue['id']}/sessions/{archived['id']}/review", state="submitted", answers=answers)
    tester = next(each for each in api.get("/agents?limit=500").json()["items"] if each["name"] == "tester")
    call("PATCH", f"/agents/{tester['id']}", revision=tester["revision"], fields={"description": "Runs quick tests"})
    shutil.rmtree(stores[1] / "sessions" / archived["native_id"])
    call("POST", "/sync")
    return api


def answers(api):
    """By route: what must be the same after a restore."""

    def ids(route):
        return [item["id"] for item in api.get(route).json()["items"]]

    lists = ["/sessions?include_subagents=true&limit=500", "/agents?limit=500", "/queues"]
    routes = [*lists, "/skills", "/mcp-servers", "/problems", "/usage", "/tools", "/search?q=the", '/search?q="of the"']
    routes += [f"/sessions/{pk}/{part}" for pk in ids(lists[0]) for part in ("steps?limit=500", "comments")]
    routes += [f"/agents/{pk}/revisions" for pk in ids(lists[1])]
    routes += [f"/queues/{pk}/results" for pk in ids(lists[2])]
    return {route: api.get(route).raise_for_status().json() for route in routes}


def essentials(said):
    """The part of the answers that no later version may change."""
    kept = (
        *("id", "native_id", "title", "archived", "prompts", "tool_calls", "tokens", "key", "kind", "step_key"),
        *("body", "author", "name", "revision", "number", "action", "fields", "session_id"),
    )
    lists = {route: answer["items"] for route, answer in said.items() if "items" in answer and "search" not in route}
    found = {route: [{name: item[name] for name in kept if name in item} for item in lists[route]] for route in lists}
    for session in found["/sessions?include_subagents=true&limit=500"]:
        del session["revision"]  # It rises when a later price list changes the session's cost.
    found["hits"] = sorted(hit["session_id"] for hit in said['/search?q="of the"']["items"])
    return found | {route: answer for route, answer in said.items() if route.endswith("/results")}


def main():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    path = BACKUPS / f"{project['version']}.backup"
    BACKUPS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="tracedesk-") as folder:
        desk = Desk(Path(folder))
        try:
            said = essentials(answers(furnish(desk)))
            desk.run("backup", path, "--force")
        finally:
            desk.stop()
    path.chmod(0o644)
    path.with_suffix(".json").write_text(json.dumps(said, indent=1, ensure_ascii=False) + "\n")
    print(path)


if __name__ == "__main__":
    main()
