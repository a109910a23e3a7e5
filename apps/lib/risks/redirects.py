"""The parts of a line that are not its commands' words: variables, files that it writes, and here-documents."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from apps.lib.shell import Command, commands_of
from apps.lib.shell.syntax import tree_of

_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_WRITING = (">", ">>", "&>", "&>>", ">|")


@dataclass(slots=True)
class Surroundings:
    variables: dict[str, str] = field(default_factory=dict)
    written: list[str] = field(default_factory=list)
    keeps_output: bool = False  # Some command's standard output goes to a file.
    documents: list[tuple[Command, str]] = field(default_factory=list)  # Each with the command that reads it.

    def expanded(self, word: str) -> str:
        """Put in the values that the line itself gives to variables."""
        return _VARIABLE.sub(lambda match: self.variables.get(match[1] or match[2], match[0]), word)[:4096]


def surroundings_of(line: str) -> Surroundings:
    found = Surroundings()
    if not any(sign in line for sign in ("=", ">", "<<")):
        return found
    waiting = [tree_of(line)]
    while waiting:
        node = waiting.pop()
        if node.type == "variable_assignment":
            found.variables[_text(node, "name")] = found.expanded(_text(node, "value"))
        elif node.type == "file_redirect" and any(child.type in _WRITING for child in node.children):
            found.written.append(found.expanded(_text(node, "destination")))
            found.keeps_output |= _text(node, "descriptor") != "2"
        elif node.type == "redirected_statement":
            found.documents += _documents(node)
        waiting += reversed(node.named_children)
    return found


def _documents(statement: Node) -> list[tuple[Command, str]]:
    redirects = [child for child in statement.children if child.type == "heredoc_redirect"]
    bodies = [child for redirect in redirects for child in redirect.children if child.type == "heredoc_body"]
    reader = statement.child_by_field_name("body")
    if not bodies or not reader:
        return []
    return [(command, _source(bodies[0])) for command in commands_of(_source(reader))[-1:]]


def _text(node: Node, part: str) -> str:
    child = node.child_by_field_name(part)
    return _source(child).replace('"', "").replace("'", "") if child else ""


def _source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
