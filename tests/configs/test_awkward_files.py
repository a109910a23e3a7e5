import errno
import os

import pytest

from apps.configfiles import front_matter
from apps.configfiles.masking import masked


@pytest.mark.parametrize(
    ("route", "name", "folder"),
    [("skills", "notes", "skills"), ("agents", "reviewer", "agents"), ("agents", "reviewer", "agents/team")],
)
def test_a_folder_that_cannot_be_read_is_a_problem_and_removes_nothing(desk, claude, monkeypatch, route, name, folder):
    scandir = os.scandir

    def refusing(path):  # File modes do not stop root.
        if str(path) == f"{claude.root}/{folder}":
            raise OSError(errno.EACCES, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        desk.sync(claude)
        assert f"{folder}: the folder cannot be read (Permission denied)" in desk.get(route, name)["unreadable"]
        assert [problem["path"] for problem in desk.api.items("/problems")] == [folder]

    desk.sync(claude)
    entry = desk.get(route, name)
    assert (entry["unreadable"], entry["revision"], desk.api.items("/problems")) == (None, 1, [])


def test_a_variable_that_is_not_text_is_flagged_while_masked_and_can_be_repaired(desk, signed_in):
    desk.add("project", "app", {".mcp.json": {"mcpServers": {"db": {"command": "db", "env": {"PIN": 734519}}}}})

    server = desk.get("mcp-servers", "db")
    assert [(fault["field"], fault["level"]) for fault in server["faults"]] == [("env", "error")]
    assert "734519" not in str(server)
    assert signed_in.get("/configs/", {"show": "invalid"}).context["counts"]["invalid"] == 1

    desk.patch("mcp-servers", server, env={"PIN": "734519"})
    assert desk.get("mcp-servers", "db")["faults"] == []


@pytest.mark.parametrize(
    "fields", [{"password": 734519}, {"headers": {"X-Team": ["734519"]}}, {"auth": {"token": ["734519"]}}]
)
def test_a_secret_is_masked_as_a_number_and_in_a_list(fields):
    assert "734519" not in str(masked(fields))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_value_may_hold_an_unquoted_colon_and_a_blank_line(newline):
    text = "---\ndescription: Use when: asked\n  nicely.\n\n  Example: this\n\nname: aide\n---\nHelp.\n"
    text = text.replace("\n", newline)

    fields = front_matter.parse(text, "body")

    assert fields == {"description": "Use when: asked nicely.\nExample: this", "name": "aide", "body": "Help.\n"}
    assert front_matter.edit(text, "body", fields | {"name": "other"}) == text.replace("aide", "other")
    shortened = front_matter.edit(text, "body", fields | {"description": "Short"})
    assert shortened == "---\ndescription: Short\n\nname: aide\n---\nHelp.\n".replace("\n", newline)


def test_the_session_list_names_the_config_that_it_is_filtered_by(desk, claude, signed_in):
    page = signed_in.get("/", {"config": desk.get("skills", "notes")["id"]})

    assert [chip["label"] for chip in page.context["chips"]] == [f"Config: notes (skill in {claude.name})"]
