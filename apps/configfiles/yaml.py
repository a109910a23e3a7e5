"""Editing the YAML of front matter by position. It is read as leniently as agents read it."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from apps.configfiles.data import MAX_DEPTH, Fields, KeyPath, Unparsable, dig
from apps.configfiles.spans import Span, begins_line, insert_lines, line_end, line_start, newline_of, splice

_PAIR = re.compile(r"^([\w-]+:[ \t]+)(\S[^\r\n]*(?:(?:\r?\n[ \t]*)+(?<=[ \t])\S[^\r\n]*)*)", re.MULTILINE)
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_COLON = re.compile(r"[ \t]*:")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.\d{0,8}[1-9]|\.0)?", re.ASCII)
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NEEDS_QUOTES = re.compile(
    r"^[\W_]|^\d[\d.:_+eEtTZ -]*$|^0[xob]|: | #|[\s:]$|---|^(?i:y|n|yes|no|on|off|true|false|null)$"
)


def parse(text: str) -> Fields:
    root = _compose(text)
    return _value(root, text, set(), 0) if root else {}


def render(fields: Fields) -> str:
    return "".join(f"{_scalar(key)}:{_block(value, 0)}\n" for key, value in fields.items())


def put(text: str, path: KeyPath, value: Any) -> str:
    parent = _node(text, path[:-1])
    if parent is None:
        return insert_lines(text, len(text), render({str(path[0]): value}))
    if parent.flow_style:
        return _rewrite(text, path, "put", value)
    column = _column(text, parent)
    key, node = _member(parent, path[-1])
    if node is None:
        line = f"{' ' * column}{_scalar(path[-1])}:{_block(value, column)}\n"
        return insert_lines(text, line_end(text, _end(text, parent)), line)
    start = node.start_mark.index
    end = _end(text, node)
    if getattr(node, "flow_style", False) or (_is_on_one_line(text, node) and not _is_block(value)):
        return splice(text, start, end, _inline(value, quote=getattr(node, "style", None)))
    if key is None:
        return splice(text, start, end, _inline(value))
    colon = text.index(":", key.end_mark.index) + 1
    if _is_empty(node):
        end = colon
    return splice(text, colon, end, _block(value, column).replace("\n", newline_of(text)))


def insert(text: str, path: KeyPath, value: Any) -> str:
    parent = _node(text, path[:-1])
    if parent.flow_style or not all(_is_on_one_line(text, item) for item in parent.value):
        return _rewrite(text, path, "insert", value)
    index = int(path[-1])
    at = line_start(text, parent.start_mark.index)
    if index:
        at = line_end(text, _end(text, parent.value[index - 1]))
    return insert_lines(text, at, f"{' ' * _column(text, parent)}- {_inline(value)}\n")


def remove(text: str, path: KeyPath) -> str:
    parent = _node(text, path[:-1])
    key, node = _member(parent, path[-1])
    start = (key or node).start_mark.index
    has_own_lines = begins_line(text, start) if key else _is_on_one_line(text, node)
    empties_parent = len(path) > 1 and len(parent.value) == 1
    if parent.flow_style or not has_own_lines or empties_parent:
        return _rewrite(text, path, "remove", None)
    end = start if _is_empty(node) else _end(text, node)
    return splice(text, line_start(text, start), line_end(text, end))


def is_strict(text: str) -> bool:
    """Whether a reader that makes no allowances takes it."""
    try:
        _strictly(text)
    except Unparsable:
        return False
    return not any(overridden(text))


def comments(text: str) -> Iterator[Span]:
    gaps = []
    done = 0
    for node in _nodes(_compose(text)):
        if isinstance(node, ScalarNode) and not _is_empty(node):
            start = node.start_mark.index
            if getattr(node, "style", None) in ("|", ">"):  # Its first line may end in a comment.
                start = line_end(text, start)
            gaps.append((done, start))
            done = node.end_mark.index
    for start, end in [*gaps, (done, len(text))]:
        for match in _COMMENT.finditer(text, start, end):
            yield Span(*match.span())


def overridden(text: str) -> Iterator[Span]:
    for parent in _nodes(_compose(text)):
        if isinstance(parent, MappingNode):
            last = {key.value: node for key, node in parent.value}
            for key, node in parent.value:
                if last[key.value] is not node and not _is_empty(node):
                    yield Span(node.start_mark.index, _end(text, node))


def _nodes(node: Any) -> Iterator[Any]:
    """List every key and value in the order of the text. It must parse, since aliases can form a loop."""
    yield node
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield key
            yield from _nodes(value)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _nodes(item)


def _rewrite(text: str, path: KeyPath, action: str, value: Any) -> str:
    """Replace the whole of the list or map that holds `path`."""
    container = dig(parse(text), path[:-1])
    if action == "insert":
        container.insert(path[-1], value)
    elif action == "put":
        container[path[-1]] = value
    else:
        del container[path[-1]]
    if len(path) > 1:
        return put(text, path[:-1], container)
    return render(container).replace("\n", newline_of(text))


@lru_cache(maxsize=1024)
def _compose(text: str) -> Any:
    try:
        root = _strictly(text)
    except Unparsable:
        # Such as "description: Use when: x". Filler of the same length keeps every position.
        root = _strictly(_PAIR.sub(_filled, text))
    if root is not None and not isinstance(root, MappingNode):
        raise Unparsable("the front matter is not a list of keys and values")
    return root


def _strictly(text: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.composer.warn_double_anchors = False  # The warning would quote the file, unmasked, on standard error.
    try:
        return yaml.compose(text)
    except (YAMLError, RecursionError, ValueError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Unparsable("the front matter is not valid YAML", mark.line + 1 if mark else None) from None


def _filled(pair: re.Match[str]) -> str:
    try:
        _strictly(pair[0])
    except Unparsable:
        return pair[1] + re.sub(r"\S", "x", pair[2])
    return pair[0]


def _value(node: Node, text: str, seen: set[int], depth: int) -> Any:
    if id(node) in seen or depth > MAX_DEPTH:
        raise Unparsable("the front matter uses aliases or is nested too deep", node.start_mark.line + 1)
    seen.add(id(node))
    if isinstance(node, SequenceNode):
        return [_value(item, text, seen, depth + 1) for item in node.value]
    if isinstance(node, MappingNode):
        if not all(isinstance(key, ScalarNode) and _COLON.match(text, key.end_mark.index) for key, _ in node.value):
            raise Unparsable("a key of the front matter is not text before a colon", node.start_mark.line + 1)
        return {key.value: _value(item, text, seen, depth + 1) for key, item in node.value}
    if getattr(node, "style", None):
        return node.value
    if node.value and not node.value.strip("x \t\n"):  # Filler, which stands for the text at its position.
        return _folded(text[node.start_mark.index : node.end_mark.index])
    if node.value.lower() in _WORDS:
        return _WORDS[node.value.lower()]
    if _NUMBER.fullmatch(node.value):
        return json.loads(node.value)
    return node.value


def _folded(text: str) -> str:
    """Fold an unquoted value as YAML does: one line break is a space, and each further one a line break."""
    lines = "\n".join(line.strip() for line in text.split("\n"))
    return re.sub(r"\n(\n*)", lambda breaks: breaks[1] or " ", lines)


def _node(text: str, path: KeyPath) -> Any:
    node = _compose(text)
    for step in path:
        _, node = _member(node, step)
    return node


def _member(parent: Any, step: str | int) -> tuple[Any, Any]:
    """Find the key's node, which a list's item lacks, and the value's. Both are None if there is no such key."""
    if isinstance(step, int):
        return None, parent.value[step]
    for key, node in reversed(parent.value):
        if key.value == step:
            return key, node
    return None, None


def _column(text: str, node: Node) -> int:
    start: int = node.start_mark.index
    return start - line_start(text, start)


def _end(text: str, node: Any) -> int:
    """Find where a node's own text ends. A block's mark lies beyond the comments and blank lines that follow it."""
    if isinstance(node, ScalarNode) or node.flow_style:
        return len(text[: node.end_mark.index].rstrip())
    if isinstance(node, SequenceNode):
        return _end(text, node.value[-1])
    key, last = node.value[-1]
    if _is_empty(last):
        return text.index(":", key.end_mark.index) + 1
    return _end(text, last)


def _is_empty(node: Any) -> bool:
    return isinstance(node, ScalarNode) and not node.value and not node.style


def _is_on_one_line(text: str, node: Any) -> bool:
    is_inline = isinstance(node, ScalarNode) and node.style not in ("|", ">") and not _is_empty(node)
    return is_inline and "\n" not in text[node.start_mark.index : node.end_mark.index]


def _is_block(value: Any) -> bool:
    return bool(value) and isinstance(value, dict | list)


def _block(value: Any, column: int) -> str:
    """Write what follows a key's colon. Lists and maps are written as blocks, since strict readers refuse brackets."""
    below = "\n" + " " * (column + 2)
    if not _is_block(value):
        return f" {_inline(value)}"
    if isinstance(value, list):
        return "".join(f"{below}- {_inline(item)}" for item in value)
    return "".join(f"{below}{_scalar(key)}:{_block(item, column + 2)}" for key, item in value.items())


def _inline(value: Any, quote: str | None = None, *, in_brackets: bool = False) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_inline(item, in_brackets=True) for item in value)}]"
    if isinstance(value, dict):
        pairs = (f"{_inline(key, in_brackets=True)}: {_inline(item, in_brackets=True)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if in_brackets and re.search(r"[,:?\[\]{}]", str(value)):
        quote = '"'
    return _scalar(value, quote)


def _scalar(value: Any, quote: str | None = None) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    if value.isprintable() and "---" not in value:
        if quote == "'":
            return "'" + value.replace("'", "''") + "'"
        if value and not quote and not _NEEDS_QUOTES.search(value):
            return value
    # Some readers end the front matter at any three hyphens, even inside quotes.
    quoted = json.dumps(value, ensure_ascii=False).replace("---", "-\\x2d-").replace("---", "-\\x2d-")
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)
