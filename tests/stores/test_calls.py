import pytest

from apps.stores.calls import edits_of, target_of, tool_names, verb_of
from apps.stores.formats.codex.tools import patch_in_command
from apps.stores.reading.tools import COMMON_TOOLS, hunks_of
from apps.stores.records import Edit, Verb
from apps.stores.registry import FORMATS

PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"


@pytest.mark.parametrize("tools", [COMMON_TOOLS, *(each.tools for each in FORMATS.values())], ids=["common", *FORMATS])
def test_no_name_has_two_verbs_and_each_is_known_in_any_case(tools):
    assert {name: verb_of(name.upper()) for name in tools} == tools


def test_the_names_of_a_verb_come_from_the_kit_and_from_every_format():
    assert {"skill", "activate_skill"} <= set(tool_names(Verb.SKILL))
    assert "bash" not in tool_names(Verb.SKILL)


@pytest.mark.parametrize(
    ("tool", "arguments", "shown"),
    [
        ("shell", {"command": ["/bin/bash", "-lc", "ls | wc"]}, "ls | wc"),
        ("shell", {"command": ["grep", "two words", "a.py"]}, "grep 'two words' a.py"),
        ("exec_command", {"cmd": "make", "login": False}, "make"),
        ("run_shell_command", {"command": "make", "description": "Build"}, "make"),
        ("read_many_files", {"include": ["a.py", "b.py"]}, "a.py, b.py"),
        ("read", {"filePath": "a.py"}, "a.py"),
    ],
)
def test_a_call_is_shown_by_its_command_or_path(tool, arguments, shown):
    assert target_of(verb_of(tool), arguments) == shown


@pytest.mark.parametrize(
    "arguments",
    [
        PATCH,
        {"patchText": PATCH},
        {"filePath": "cart.py", "oldString": "a", "newString": "b"},
        {"file_path": "cart.py", "old_string": "a", "new_string": "b"},
    ],
)
def test_every_agents_edit_gives_the_same_diff(arguments):
    assert edits_of(arguments) == [Edit("cart.py", "@@\n-a\n+b")]


def test_a_shell_command_is_an_edit_only_if_it_applies_a_patch():
    for command in (["apply_patch", PATCH], f"apply_patch <<'EOF'\n{PATCH}\nEOF"):
        assert patch_in_command({"command": command}) == [Edit("cart.py", "@@\n-a\n+b")]
    assert patch_in_command({"command": f"cat <<'EOF'\n{PATCH}\nEOF"}) == []


def test_a_diffs_file_header_is_not_taken_for_changed_lines():
    assert hunks_of("Index: a\n--- a\n+++ a\n@@ -1 +1 @@\n-a\n+b\n") == "@@ -1 +1 @@\n-a\n+b"
