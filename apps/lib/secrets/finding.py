"""Running all the rules over a text."""

from bisect import bisect_left

from apps.lib.secrets import addresses, commands, databases, headers, named, shapes, yaml_blocks
from apps.lib.secrets.extents import with_long_words
from apps.lib.secrets.rules import Rule, Rules, Span, as_ascii
from apps.lib.secrets.values import MASK
from apps.lib.secrets.views import escaped_literals, unescaped, without_margins

SHORTEST_MATCH = len("pw=abc123")
MOST_ESCAPINGS = 4

# In one group, the hints would have more states than the engine keeps, and it would be five times slower.
_BY_SHAPE = Rules(shapes.RULES)
_BY_NAME = Rules([named.RULE])
_BY_PLACE = Rules([headers.RULE, yaml_blocks.RULE, *commands.RULES, *addresses.RULES, *databases.RULES])


def secret_spans(text: str, escapings: int = 0) -> list[Span]:
    """Where the secrets are, in no order. They may overlap."""
    if len(text) < SHORTEST_MATCH:
        return []
    data = as_ascii(text)
    spans: list[Span] = []
    for rule in _BY_SHAPE.hinted(data):
        spans += rule.find(text)
    if by_context := _by_context(data):
        plain = without_margins(text)
        spans += map(plain.in_source, _found_by_context(plain.text, by_context, escapings))
    return spans and [(start, end) for start, end in spans if start < end and text[start:end] != MASK]


def covered(text: str, spans: list[Span]) -> str:
    """The text with a mask in place of each span."""
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _by_context(data: bytes) -> list[Rule]:
    return _BY_NAME.hinted(data) + _BY_PLACE.hinted(data)


def _found_by_context(text: str, rules: list[Rule], escapings: int) -> list[Span]:
    """Inside a literal with escapes, only its unescaped text can tell where lines and values end."""
    literals = list(escaped_literals(text)) if escapings < MOST_ESCAPINGS else []
    found = (span for rule in rules for span in rule.find(text) if not _is_inside(span[0], literals))
    spans = list(with_long_words(text, found))
    for literal in literals:
        if _by_context(as_ascii(text[slice(*literal)])):
            inner = unescaped(text, literal)
            spans += map(inner.in_source, secret_spans(inner.text, escapings + 1))
    return spans


def _is_inside(position: int, literals: list[Span]) -> bool:
    """A value that starts where a literal does is that literal."""
    earlier = bisect_left(literals, (position, 0))
    return earlier > 0 and position < literals[earlier - 1][1]
