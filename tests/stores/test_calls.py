import pytest

from apps.stores.calls import edits_of, hunks_of, patch_in_command, target_of, verb_of
from apps.stores.records import Edit

PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"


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
