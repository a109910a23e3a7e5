import subprocess

import pytest
from playwright.sync_api import expect

from apps.sessions.models import Session
from apps.sessions.resume_commands import resume_command
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.formats.codex.writer import Rollout
from tests.support.pages import words_of
from tests.support.stores import import_store
from tests.support.subagents import Subagent

COMMAND = "cd /home/dev/shop && claude --resume s1"


def command_of(kind="claude-code", **fields):
    return resume_command(Session(source=Source(kind=kind), **{"native_id": "s1", **fields}))


@pytest.mark.parametrize(
    ("kind", "fields", "command"),
    [
        ("claude-code", {}, "claude --resume s1"),
        ("claude-code", {"path": "local-agent-mode-sessions/a/b/c/.claude/projects/x/s1.jsonl"}, None),
        ("codex", {}, "codex resume s1"),
        ("codex", {"path": "archived_sessions/rollout-s1.jsonl"}, None),
        ("gemini-cli", {}, "gemini --resume s1"),
        ("opencode", {}, "opencode --session s1"),
        ("vtcode", {"facts": {"Provider": "openai"}}, "vtcode --resume s1"),
        ("vtcode", {}, None),
        ("atif", {}, None),
    ],
)
def test_each_agent_has_its_own_command_or_none(kind, fields, command):
    assert command_of(kind, **fields) == command


@pytest.mark.parametrize(
    "fields",
    [
        {"native_id": "totals-1a2b"},
        {"native_id": "--help"},
        {"native_id": "a; b"},
        {"replaced": True},
        {"cwd": "/home/a\nb"},
        {"cwd": "/home/a\\'b"},
        {"cwd": "/home/[masked]/shop"},
    ],
)
def test_there_is_none_without_a_real_id_and_a_folder_that_can_be_quoted(fields):
    assert command_of(**fields) is None


def test_a_shell_takes_an_awkward_folder_as_it_is(tmp_path):
    folder = tmp_path / 'it\'s $(echo a) `b` & "c"; é'
    folder.mkdir()
    script = f'claude() {{ echo "$PWD" "$@"; }}; {command_of(cwd=str(folder))}'
    ran = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout == f"{folder} --resume s1\n"


def test_a_windows_folder_is_quoted_for_powershell():
    expected = r"Set-Location -LiteralPath 'C:\it''s $a’’s [b]'; if ($?) { claude --resume s1 }"
    assert command_of(cwd=r"C:\it's $a’s [b]") == expected


def test_the_api_gives_it_until_the_files_are_gone_and_never_for_a_subagent(chat, imported, api, tmp_path):
    Subagent(chat.prompt("Go")).prompt("Build")
    Transcript(tmp_path, "s2").prompt("Stay")
    session = imported()
    assert api.get(f"/sessions/{session.pk}")["resume_command"] == COMMAND
    assert api.get(f"/sessions/{session.children.get().pk}")["resume_command"] is None

    chat.path.unlink()

    assert api.get(f"/sessions/{imported().pk}")["resume_command"] is None


def test_a_pushed_session_names_its_machine(store, signed_in):
    Rollout(store).turn("t", "Go")
    session = import_store(store).sessions.get()
    Source.objects.update(machine="ana-laptop")
    words = words_of(signed_in.get(session.get_absolute_url()).text)
    assert "Resume on ana-laptop cd /home/dev/shop && codex resume t1" in words


@pytest.mark.browser
def test_the_button_copies_it(visit, admin, chat, imported):
    chat.prompt("Go")
    page = visit(admin, imported().get_absolute_url(), permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy command").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == COMMAND


@pytest.mark.browser
def test_the_menu_copies_it_even_where_plain_http_hides_the_clipboard(visit, admin, chat, imported):
    chat.prompt("Go")
    page = visit(admin, f"{imported().get_absolute_url()}raw/", permissions=["clipboard-read", "clipboard-write"])
    page.evaluate("async () => { window.kept = navigator.clipboard; await kept.writeText(''); }")
    page.evaluate("() => { delete Navigator.prototype.clipboard; }")
    page.get_by_title("More", exact=True).click()
    page.get_by_role("button", name="Copy resume command").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("kept.readText()") == COMMAND
