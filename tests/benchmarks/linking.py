"""How well and how fast commits are linked to a real team's sessions. docs/repositories.md has the method.

    make bench ARGS="--team CLONE STORES"

STORES holds one folder for each person, and `truth.json`: {"commits": {HASH: [a session's native id, …]}}.
"""

import json
import time
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime

from tests.formats.claude_code.writer import Transcript
from tests.support.desk import Desk
from tests.support.git import Clone, code, writes


@contextmanager
def timed(label):
    started = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - started:.2f} s")


def every(client, route, **query):
    while True:
        page = client.get(route, params={"limit": 500, **query}).json()
        yield from page["items"]
        if not page["next"]:
            return
        query["cursor"] = page["next"]


def score(client, truth):
    native_ids = {each["id"]: each["native_id"] for each in every(client, "/sessions", include_subagents=True)}
    outcomes = Counter()
    for sha, right_ids in truth.items():
        named = client.get(f"/commits/{sha}").json().get("sessions")
        if not named:
            outcomes["none"] += 1
        elif native_ids[named[0]["session_id"]] in right_ids:
            outcomes["right"] += 1
        else:
            outcomes["wrong"] += 1
    right = outcomes["right"]
    answers = right + outcomes["wrong"]
    print(f"Sessions: {len(native_ids)}. Commits with a known session: {len(truth)}. Answers: {answers}.")
    print(
        f"The first session is right for {right / len(truth):.1%} of commits and in {right / answers:.1%} of answers."
    )


def time_new_work(client, clone, talk):
    """Time `POST /sync` with nothing new, with a turn, and with the commit that follows it."""
    with timed("A sync with nothing new"):
        client.post("/sync")
    writes(talk.prompt("Add a module"), "benchmark.py", code("benchmark"))
    with timed("With a new turn"):
        client.post("/sync")
    sha = clone.commit("Add a module", {"benchmark.py": code("benchmark")}, at=talk.now)
    with timed("With a new commit"):
        client.post("/sync")
    assert client.get(f"/commits/{sha}").json()["sessions"]


def run(repository, stores, scratch):
    desk = Desk(scratch / "desk")
    try:
        talk = Transcript(scratch / "live", start=datetime.now(UTC)).prompt("Hello").reply("Hello")
        desk.run("import", *sorted(path for path in stores.iterdir() if path.is_dir()), scratch / "live")
        desk.run("sync")
        clone = working_copy(repository, scratch / "clone")
        with timed("Adding the repository and linking"):
            print(desk.run("repo", "add", clone.folder).stdout.splitlines()[0])
        with desk.client(desk.serve("--no-discover", "--no-sync")) as client:
            score(client, json.loads((stores / "truth.json").read_text())["commits"])
            time_new_work(client, clone, talk)
    finally:
        desk.stop()


def working_copy(repository, folder):
    """Make a clone to commit to. It borrows the repository's objects, and has all its branches."""
    original = Clone(repository)
    copy = Clone(folder)
    objects = original.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
    (folder / ".git/objects/info/alternates").write_text(f"{objects}\n")
    branches = original.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes")
    (folder / ".git/packed-refs").write_text(f"{branches}\n")
    copy.git("checkout", "--quiet", "--force", "-B", "main", original.head)
    return copy
