import json

import pytest

from apps.stores.discovery import Store
from apps.sync.adding import add_source
from apps.sync.run import sync_source

AGENT = """\
---
name: reviewer
description: Use when: a diff is ready
tools: Read, mcp__files__list
skills: notes
---
Review.
"""
SKILL = "---\nname: notes\ndescription: Takes notes.\n---\n\n# Notes\n"
SERVERS = {"files": {"command": "files-server", "args": ["--token", "hunter2-arg"], "env": {"KEY": "hunter2-env"}}}


class Desk:
    """Stores on disk, and the API of an admin who may write to them."""

    def __init__(self, api, folder):
        self.api, self.folder = api, folder

    def add(self, kind, root, files=(), **settings):
        root = self.folder / root
        root.mkdir(parents=True, exist_ok=True)
        for path, content in dict(files).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
        return self.sync(add_source(Store(kind, root), **{"writable": True} | settings))

    def sync(self, source):
        sync_source(source)
        return source

    def get(self, route, name, **query):
        [entry] = self.api.items(f"/{route}", name=name, **query)
        return entry

    def patch(self, route, entry, /, **fields):
        entry = self.get(route, entry) if isinstance(entry, str) else entry
        return self.api.call("PATCH", f"/{route}/{entry['id']}", {"revision": entry["revision"], "fields": fields})

    def create(self, route, source, name, fields, place=""):
        return self.api.call(
            "POST", f"/{route}", {"source_id": source.pk, "name": name, "fields": fields, "place": place}
        )

    def delete(self, route, name):
        entry = self.get(route, name)
        return self.api.call("DELETE", f"/{route}/{entry['id']}", revision=entry["revision"])

    def restore(self, route, entry, number):
        body = {"revision": self.api.get(f"/{route}/{entry['id']}")["revision"], "number": number}
        return self.api.call("POST", f"/{route}/{entry['id']}/restore", body)

    def history(self, route, entry):
        return [(each["action"], each["author"]) for each in self.api.items(f"/{route}/{entry['id']}/revisions")][::-1]

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def desk(api, tmp_path):
    return Desk(api, tmp_path)


@pytest.fixture
def crab(desk, sample):
    return desk.add("crabtalk", sample("crabtalk/typical"))


@pytest.fixture
def newer_crab(desk, sample):
    return desk.add("crabtalk", sample("crabtalk/edges"))


@pytest.fixture
def claude(desk):
    account = {"oauthAccount": {"email": "private@example.com"}, "mcpServers": SERVERS, "projects": {"/p": {"n": 1}}}
    files = {"agents/team/rev.md": AGENT, "skills/notes/SKILL.md": SKILL, "CLAUDE.md": "Be brief.\n"}
    return desk.add("claude-code", "home/.claude", files | {"../.claude.json": account})
