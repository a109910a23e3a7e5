import copy
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.configfiles import front_matter, jsonc, toml, yaml
from apps.configfiles.data import Unparsable, dig, leaves
from apps.configfiles.spans import lines_of
from apps.configfiles.syntax import assign

TOML = '''\
# About the file.
title = 'literal'   # beside a pair
when = 1979-05-27 07:32:00Z
dotted.one = 1
dotted . "two words" = 2.50

# About the first table.
[servers.files]
  command = "a#b"
  args = [
    "one",  # why one
    # between
    "two",
  ]
  env = { A = "1", b.c = "2" }
  text = """
[not.a.table]
quote "" inside"""

[agents."Ünï code"]
empty = []
flags = [true, false]

# About the array.
[[agents."Ünï code".mcps]]
name = "x"
[agents."Ünï code".mcps.env]
K = 'v'

[[agents."Ünï code".mcps]]
name = "y"

# Out of order.
[servers.late.env]
Z = 0x10
'''

TOML_1_1 = """\
at = 07:32
"\\x41" = "\\e[0m"
one_line = { a = 1, b = 2, }
servers = {
  # About files.
  files = {
    command = "a",  # why one
    env.A = "1",
    env.B = "2",
  },
  web = { url = "h",
    flags = [true, false,] }
}
"""
JSON = """\
// About the file.
{
\t"theme": "a // b", /* beside */
\t"mcpServers": {
\t\t// About files.
\t\t"files": {"command":"x","args":["a" , "b"],"env":{}},
\t\t"web": {
\t\t\t"url": "https://h/\\u00e9",
\t\t\t"timeout": 1.0e3,
\t\t\t"tools": [
\t\t\t\t"one", // why one
\t\t\t\t"two" // why two
\t\t\t] /* a comment
\t\t\tover two lines */
\t\t}
\t},
\t"last": []
}
"""
YAML = """\
# About the file.
name: notes   # beside a pair
summary: Use when: a colon is unquoted
folded: >
  Two
  lines.

# About tools.
tools:
- read  # why read
- 'write'
flow: [a, "b c"]
metadata:
    owner: "team"
    version: 1.2
count: 007
"""
DOCUMENTS = {"toml 1.1": (toml, TOML_1_1), "toml": (toml, TOML), "json": (jsonc, JSON), "yaml": (yaml, YAML)}

TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=8) | st.sampled_from(
    ["a: b", "---", "-----", "true", "007", "1.5", "x", "# no", " pad ", "it's", '"""', "a\nb", "${VAR}", "[x]", "null"]
)
SCALARS = TEXT | st.integers(0, 10**6) | st.booleans()
KEYS = st.sampled_from(["new", "new key", "né.w"])
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(KEYS, SCALARS, min_size=1, max_size=2)


@pytest.fixture(params=[(name, eol, end) for name in DOCUMENTS for eol, end in [("\n", 1), ("\r\n", 1), ("\r\n", 0)]])
def document(request):
    name, newline, has_final_newline = request.param
    syntax, text = DOCUMENTS[name]
    return syntax, (text if has_final_newline or syntax is yaml else text.rstrip()).replace("\n", newline), newline


def paths_in(value, path=()):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from paths_in(item, (*path, key))


def own_line_comments(text):
    return [line.strip() for line in text.split("\n") if line.strip().startswith(("#", "//"))]


def keeps_its_line_endings(text, newline):
    return text.count("\r\n") == (text.count("\n") if newline == "\r\n" else 0)


def is_subsequence(short, long):
    rest = iter(long)
    return all(each in rest for each in short)


def test_a_save_with_no_change_is_byte_identical(document):
    syntax, text, _ = document
    data = syntax.parse(text)
    for path in [(), *paths_in(data)]:
        assert assign(syntax, text, path, copy.deepcopy(dig(data, path))) == text


@settings(max_examples=30)
@given(data=st.data(), value=SCALARS)
def test_a_new_value_replaces_only_the_old_values_bytes(document, data, value):
    syntax, text, newline = document
    path = data.draw(st.sampled_from([path for path, _ in leaves(syntax.parse(text))]))

    edited = assign(syntax, text, path, value)

    assert dict(leaves(syntax.parse(edited))) == dict(leaves(syntax.parse(text))) | {path: value}
    changed = [line for line in lines_of(text) if line not in lines_of(edited)]
    assert len(changed) <= (3 if path[-1] in ("text", "folded") else 1)
    for comment in ("# beside a pair", "/* beside */", "why one", "why two", "  # why read"):
        assert (comment in edited) == (comment in text)
    assert own_line_comments(edited) == own_line_comments(text)
    assert keeps_its_line_endings(edited, newline)


@settings(max_examples=30)
@given(data=st.data(), key=KEYS, value=VALUES)
def test_a_new_key_only_adds_bytes(document, data, key, value):
    syntax, text, newline = document
    parsed = syntax.parse(text)
    parent = data.draw(st.sampled_from([(), *(p for p in paths_in(parsed) if isinstance(dig(parsed, p), dict))]))

    edited = assign(syntax, text, (*parent, key), value)

    assert dig(syntax.parse(edited), parent) == dig(parsed, parent) | {key: value}
    if text.startswith("# About the file.") and syntax is toml:
        assert tomllib.loads(edited)  # Before Python 3.15 this reads TOML 1.0 only.
    assert is_subsequence(text, edited)
    assert keeps_its_line_endings(edited, newline)


@settings(max_examples=20)
@given(data=st.data(), value=SCALARS)
def test_a_new_item_keeps_the_comments_of_its_list(document, data, value):
    syntax, text, newline = document
    parsed = syntax.parse(text)
    lists = [path for path in paths_in(parsed) if isinstance(dig(parsed, path), list)]
    path = data.draw(st.sampled_from(lists))
    items = dig(parsed, path)
    items.insert(data.draw(st.integers(0, len(items))), {"name": value} if path[-1] == "mcps" else value)

    edited = assign(syntax, text, path, items)

    assert syntax.parse(edited) == parsed
    assert is_subsequence(text.replace('"b c"', "b c"), edited.replace('"b c"', "b c"))
    assert keeps_its_line_endings(edited, newline)


def test_any_removal_only_takes_bytes_away_and_keeps_the_comments_around(document):
    syntax, text, newline = document
    parsed = syntax.parse(text)
    for path in paths_in(parsed):
        edited = assign(syntax, text, path, None)

        assert len(edited) < len(text)
        assert is_subsequence(edited, text), path
        assert keeps_its_line_endings(edited, newline)
        if path[-1] not in ("args", "files", "servers", "mcpServers"):  # These have comments inside.
            assert is_subsequence(own_line_comments(text), own_line_comments(edited)), path


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@settings(max_examples=25)
@given(line=st.text("abc -#", max_size=6), description=TEXT)
def test_front_matter_and_body_are_edited_apart(newline, line, description):
    text = f"\n---\n{YAML}---  \n\nFirst.\n---\nLast.".replace("\n", newline)
    fields = front_matter.parse(text, "body")

    assert front_matter.edit(text, "body", fields) == text
    with_line = front_matter.edit(text, "body", fields | {"body": f"First.\n{line}\n---\nLast."})
    assert with_line == text.replace("First.", f"First.{newline}{line}")
    described = front_matter.edit(text, "body", fields | {"description": description})
    assert front_matter.parse(described, "body") == fields | {"description": description}
    assert len(set(lines_of(described)) - set(lines_of(text))) == 1


def test_renaming_a_table_changes_only_its_headers():
    assert toml.rename(TOML, ("agents", "Ünï code"), "plain") == TOML.replace('"Ünï code"', "plain")
    assert toml.rename("a = { x = 1, y.z = 2 }\n", ("a", "y"), "w w") == 'a = { x = 1, "w w".z = 2 }\n'
    assert jsonc.rename(JSON, ("mcpServers", "web"), "site") == JSON.replace('"web"', '"site"')


def test_a_new_server_is_laid_out_like_its_neighbours():
    edited = assign(jsonc, '{\n    "a": 1\n}\n', ("mcpServers", "x"), {"command": "y"})
    assert (
        edited
        == '{\n    "a": 1,\n    "mcpServers": {\n        "x": {\n            "command": "y"\n        }\n    }\n}\n'
    )
    edited = assign(toml, "[s.a]\nk = 1\n\n# Other.\n[other]\n", ("s", "b"), {"k": 2, "env": {"A": "b"}})
    assert edited == '[s.a]\nk = 1\n\n[s.b]\nk = 2\n\n[s.b.env]\nA = "b"\n\n# Other.\n[other]\n'


def test_front_matter_is_read_as_agents_read_it():
    fields = yaml.parse(YAML)
    assert (fields["summary"], fields["count"]) == ("Use when: a colon is unquoted", "007")


@pytest.mark.parametrize(
    ("syntax", "text", "line"),
    [
        (toml, "a = 1\nb = \n", 2),
        (jsonc, '/*\n*/{"a": 1,}', 2),
        (jsonc, "[]", None),
        (yaml, "? a\n", 1),
        (yaml, "a: &x [1]\nb:\n  - *x\n", 1),
    ],
)
def test_text_that_does_not_parse_is_refused_with_its_line(syntax, text, line):
    with pytest.raises(Unparsable) as refusal:
        assign(syntax, text, ("c",), 1)
    assert refusal.value.line == line
