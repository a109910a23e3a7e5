"""Code outside a format's folder, another format's included, asks the `Format` instead of knowing it by name."""

import re
from functools import cache
from pathlib import Path

import pytest

from apps.stores.registry import FORMATS

ROOT = Path(__file__).parents[2]
SEARCHED = ("apps", "config", "static", "templates")
SUFFIXES = {".py", ".html", ".jinja", ".txt", ".js", ".css", ".svg"}


def may_name_any_format(path):
    """The registry lists them, migrations are history, and the sample stories are data."""
    return path == "apps/stores/registry.py" or "/migrations/" in path or path.startswith("apps/samples/stories/")


@cache
def sources():
    files = (file for name in SEARCHED for file in (ROOT / name).rglob("*") if file.suffix in SUFFIXES)
    return {file.relative_to(ROOT).as_posix(): file.read_text(encoding="utf-8") for file in sorted(files)}


def pattern_of(store_format):
    """Its package, and its kind and label as words: in any case, and however their parts are joined."""
    names = [rf"formats(?:[./]| import ){store_format.kind.replace('-', '_')}"]
    if store_format.has_sessions:  # Else it is no agent, and its kind is an everyday word.
        for name in (store_format.kind, store_format.label):
            names.append("[-_ ]?".join(map(re.escape, re.split("[- ]", name))))
    return re.compile(rf"(?<![a-z])(?:{'|'.join(names)})(?![a-z])", re.IGNORECASE)


def names_an_export(found, path, text):
    """Sessions are also exported as ATIF, and the code for that may say so."""
    return found.lower() == "atif" and "export" in f"{path} {text}".lower()


def mentions_of(store_format, texts):
    own_folder = f"apps/stores/formats/{store_format.kind.replace('-', '_')}/"
    pattern = pattern_of(store_format)
    for path, text in texts.items():
        if path.startswith(own_folder) or may_name_any_format(path):
            continue
        for match in pattern.finditer(text):
            if not names_an_export(match[0], path, text):
                line = text.count("\n", 0, match.start()) + 1
                yield f"{path}:{line}: {match[0]}"


@pytest.mark.parametrize("kind", FORMATS)
def test_no_code_outside_its_folder_names_it(kind):
    mentions = list(mentions_of(FORMATS[kind], sources()))

    assert not mentions, "Move this into the format's folder, or ask its Format:\n" + "\n".join(mentions)


@pytest.mark.parametrize(
    ("kind", "path", "text"),
    [
        ("claude-code", "apps/sync/run.py", 'if source.kind == "claude-code":'),
        ("claude-code", "apps/sync/run.py", "CLAUDE_CODE_TOOLS = ()"),
        ("vtcode", "templates/base.html", "<p>Snapshots are for VT Code.</p>"),
        ("codex", "apps/stores/formats/opencode/parts.py", "from apps.stores.formats.codex import tools"),
        ("project", "apps/sync/run.py", "from apps.stores.formats import project"),
        ("atif", "apps/exports/views.py", "from apps.stores.formats.atif import steps"),
    ],
)
def test_a_mention_is_noticed(kind, path, text):
    assert list(mentions_of(FORMATS[kind], {path: text}))
