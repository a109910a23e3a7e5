"""What becomes of each command's exit code and output in a line with pipes, `&&`, `||` and `;`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from tree_sitter import Node

from apps.lib.shell.syntax import Command, tree_of, words_of
from apps.lib.shell.wrappers import script_of, unwrapped

MAX_NESTING = 8  # Of groups, loops and shells. What lies deeper is not read.
MAX_FILTERS = 16

_TRANSPARENT = ("list", "pipeline", "redirected_statement", "heredoc_redirect", "ERROR")
_GROUPS = ("subshell", "compound_statement")
_CONDITIONALS = ("if_statement", "elif_clause", "else_clause", "case_statement", "case_item", "negated_command")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement", "do_group")
_ASSIGNMENTS = ("variable_assignment", "variable_assignments", "declaration_command", "unset_command")
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}


@dataclass(slots=True)
class Link:
    """A simple command in its line."""

    command: Command
    chain: int = 0  # Commands joined by `&&` share a number.
    gates: bool = True  # The rest of its chain runs only if it succeeds.
    decides: bool = True  # The line succeeds only if it does.
    filters: list[Command] = field(default_factory=list)  # What its output is piped through.
    is_diverted: bool = False  # Some of its output goes to a file.
    is_detached: bool = False  # The line does not wait for it.
    is_fallback: bool = False  # It follows `||`.
    is_repeated: bool = False  # It is in a loop.


@dataclass(slots=True)
class _Pipeline:
    stages: list[list[Link]]  # A stage has several commands if it is a group.
    before: str  # The operator that joins it to the pipeline before.

    @property
    def links(self) -> list[Link]:
        return [link for stage in self.stages for link in stage]


def flow_of(line: str) -> list[Link]:
    """Return a line's commands in the order written, without those inside `$(…)`."""
    return _Reader().read(tree_of(line), 0)


class _Reader:
    def __init__(self) -> None:
        self.chains = count()
        self.stops_at_failure = False  # After `set -e`.
        self.pipes_fail = False  # After `set -o pipefail`.

    def read(self, group: Node, depth: int) -> list[Link]:
        if depth > MAX_NESTING:
            return []
        pipelines = self._pipelines(group, depth)
        chain = next(self.chains)
        for pipeline in pipelines:
            if pipeline.before != "&&":
                chain = next(self.chains)
            self._join(pipeline, chain)
        _hide_exit_codes(pipelines)
        return [link for pipeline in pipelines for link in pipeline.links]

    def _pipelines(self, group: Node, depth: int) -> list[_Pipeline]:
        pipelines: list[_Pipeline] = []
        operator = ";"
        for node, parent in _parts(group):
            if node.type in _OPERATORS:
                operator = _OPERATORS[node.type]
                if operator == "&" and pipelines:
                    _detach(pipelines[-1])
            elif node.type == "file_redirect":
                if pipelines and _writes_a_file(node):
                    for link in pipelines[-1].stages[-1]:
                        link.is_diverted = True
            elif (stage := self._stage(node, parent, depth)) is not None:
                if operator == "|" and pipelines:
                    pipelines[-1].stages.append(stage)
                else:
                    pipelines.append(_Pipeline([stage], operator))
                operator = ";"  # A newline leaves no node.
            if operator == ";" and self.stops_at_failure:
                operator = "&&"
        return pipelines

    def _stage(self, node: Node, parent: Node, depth: int) -> list[Link] | None:
        """Read one stage of a pipeline. None stands for a node that is not one, such as a comment."""
        if node.type in _GROUPS:
            return self.read(node, depth + 1)
        if node.type in _CONDITIONALS or node.type in _LOOPS:
            links = self.read(node, depth + 1)
            for link in links:
                link.decides = False
                link.is_repeated |= node.type in _LOOPS
            return links
        if node.type in _ASSIGNMENTS or node.type == "test_command":
            return []
        if node.type != "command":
            return None
        prefix, words = unwrapped(words_of(node, parent))
        if not words:
            return []
        if script := script_of(words):
            return self.read(tree_of(script), depth + 1)
        if words[0] == "set":
            self._set_options(words[1:])
        return [Link(Command(words, prefix))]

    def _set_options(self, words: tuple[str, ...]) -> None:
        for word in words:
            if word.startswith(("-", "+")) and "e" in word:
                self.stops_at_failure = word.startswith("-")
        if "pipefail" in words:
            self.pipes_fail = "+o" not in words

    def _join(self, pipeline: _Pipeline, chain: int) -> None:
        """Put a pipeline's commands in a chain, and give each the commands that read its output."""
        readers: list[Command] = []
        for number, stage in enumerate(reversed(pipeline.stages)):
            for link in stage:
                if link.decides:
                    link.chain = chain
                link.filters += readers
                link.is_fallback |= pipeline.before == "||"
                if number and not self.pipes_fail:
                    link.gates = False
                    link.decides = False
            readers = [*(link.command for link in stage), *readers][:MAX_FILTERS]


def _hide_exit_codes(pipelines: list[_Pipeline]) -> None:
    """Mark the commands whose failure the line can survive: all but those of its last chain."""
    is_last_chain = True
    for pipeline in reversed(pipelines):
        if not is_last_chain or pipeline.before == "||":
            for link in pipeline.links:
                link.decides = False
                link.gates &= not link.is_fallback
        is_last_chain &= pipeline.before == "&&"


def _detach(pipeline: _Pipeline) -> None:
    for link in pipeline.links:
        link.is_detached = True
        link.decides = False


def _parts(group: Node) -> Iterator[tuple[Node, Node]]:
    """Yield a group's commands and operators in the order written, each with its parent.

    The grammar's own nesting is no guide: it reads `a && b 2>&1 | c` as if `a` were piped too.
    """
    waiting = [(child, group) for child in reversed(group.children)]
    while waiting:
        node, parent = waiting.pop()
        if node.type in _TRANSPARENT:
            waiting += [(child, node) for child in reversed(node.children)]
        else:
            yield node, parent


def _writes_a_file(redirect: Node) -> bool:
    return any(child.type in (">", ">>", "&>", "&>>", ">|") for child in redirect.children)
