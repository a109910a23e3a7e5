"""Parsing a command line into its simple commands, with tree-sitter's Bash grammar. Nothing is run or expanded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from apps.lib.secrets import MASK
from apps.lib.shell.wrappers import program_of, script_of, unwrapped

MAX_CHARACTERS = 100_000  # What lies beyond one of these three limits is not read.
MAX_ROW_CHARACTERS = 8_000  # Between two newlines. The grammar's time can grow with the square of that.
MAX_PIPES = 2_000  # And with the square of a pipeline's length.
MAX_SHELLS = 4  # One inside another.

_BASH = Language(tree_sitter_bash.language())
_MASK_AS_WORD = "%masked%"  # In its brackets it would be parsed as a test.
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_MAY_NEST = re.compile(rb"[$<>]\(|`")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r'\\(["\\$`])')


class Command(NamedTuple):
    words: tuple[str, ...]  # The program and its arguments, without quotes. A variable stays as it was written.
    prefix: tuple[str, ...] = ()  # The assignments and wrappers before the program, such as `CI=1 sudo`.
    is_piped: bool = False  # It reads the output of the command before it.
    is_substituted: bool = False  # It is inside `$(…)` or `<(…)`, so it only serves another command.

    @property
    def program(self) -> str:
        return program_of(self.words[0])


class _Place(NamedTuple):
    node: Node
    is_piped: bool = False
    is_substituted: bool = False
    parent: Node | None = None  # `Node.parent` searches from the root each time.


def commands_of(line: str, shells: int = 0) -> list[Command]:
    """Return a line's simple commands in the order written. Quoted text and here-documents are not commands."""
    commands = []
    for node, is_piped, is_substituted, parent in _command_nodes(line):
        prefix, words = unwrapped(words_of(node, parent))
        if not words:
            continue
        script = script_of(words)
        if script is None or shells == MAX_SHELLS:
            commands.append(Command(words, prefix, is_piped, is_substituted))
            continue
        for inner in commands_of(script, shells + 1):
            commands.append(
                Command(
                    inner.words,
                    prefix + inner.prefix,
                    is_piped or inner.is_piped,
                    is_substituted or inner.is_substituted,
                )
            )
    return commands


def tree_of(line: str) -> Node:
    source = _within_limits(line).replace(MASK, _MASK_AS_WORD)
    return Parser(_BASH).parse(source.encode(errors="replace")).root_node


def _command_nodes(line: str) -> Iterator[_Place]:
    waiting = [_Place(tree_of(line))]
    while waiting:
        place = waiting.pop()
        if place.node.type == "command":
            yield place
            if not _MAY_NEST.search(place.node.text or b""):
                continue
        waiting += reversed(list(_children(place)))


def _within_limits(line: str) -> str:
    line = "|".join(line[:MAX_CHARACTERS].split("|")[:MAX_PIPES])
    rows = []
    for row in line.split("\n"):
        rows.append(row[:MAX_ROW_CHARACTERS])
        if len(row) > MAX_ROW_CHARACTERS:
            break
    return "\n".join(rows)


def _children(place: _Place) -> Iterator[_Place]:
    is_substitution = place.node.type in _SUBSTITUTIONS
    is_piped = place.is_piped and not is_substitution
    for child in place.node.children:
        if child.type in ("|", "|&"):
            is_piped = place.node.type == "pipeline"
        elif child.type in ("&&", "||"):
            is_piped = False
        elif child.child_count:
            yield _Place(child, is_piped, place.is_substituted or is_substitution, place.node)


def words_of(command: Node, statement: Node | None) -> list[str]:
    """Return a command's words without their quotes. `statement` is the node that holds it."""
    parts = [part for part in command.named_children if not part.type.endswith(("redirect", "comment"))]
    # The grammar gives the words that follow a redirection, as in `git 2>&1 push`, to that redirection.
    if statement and statement.type == "redirected_statement":
        for redirect in statement.children_by_field_name("redirect"):
            parts += redirect.children_by_field_name("destination")[1:]
    return [_unquoted(part).replace(_MASK_AS_WORD, MASK) for part in parts]


def _unquoted(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    match node.type:
        case "command_name" | "concatenation":
            return "".join(map(_unquoted, node.children))
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return text[2:-1]
        case "string":
            return _ESCAPE_IN_QUOTES.sub(r"\1", text[1:-1])
        case "word":
            return _ESCAPE.sub(r"\1", text)
    return text
