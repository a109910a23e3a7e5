import pytest

from apps.configs.models import Entry
from tests.configs.desk import Desk, Form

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


@pytest.fixture
def editor(signed_in):
    def open_editor(target):
        url = target if target.startswith("/") else Entry.objects.get(name=target).get_absolute_url()
        return Form(signed_in, signed_in.get(url))

    return open_editor
