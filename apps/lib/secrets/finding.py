"""Running all the rules over a text, and masking what they find."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import attrgetter

from apps.lib.secrets import addresses, commands, databases, headers, named, shapes, yaml_blocks
from apps.lib.secrets.extents import LONGEST_WORD, end_of_long_word
from apps.lib.secrets.rules import Rule, Secret, Span, matcher
from apps.lib.secrets.values import MASK
from apps.lib.secrets.views import escaped_literals, unescaped, without_margins

SHORTEST_MATCH = len("pw=abc123")
MOST_ESCAPINGS = 4
MOST_PASSES = 4
NAME_REACH = 1_000

_BY_CONTEXT = [named.RULE, headers.RULE, yaml_blocks.RULE, *commands.RULES, *addresses.RULES, *databases.RULES]
_RULES = [*shapes.RULES, *_BY_CONTEXT]
_hinted = matcher(*(rule.hint for rule in _RULES))


def mask(text: str) -> str:
    """The text with `MASK` in place of each secret."""
    return _masked(text)[0]


def mask_with_kinds(text: str) -> tuple[str, list[str]]:
    """The masked text, and for each new mask in order the kind of secret that it covers, such as "GitHub token"."""
    masked, masks = _masked(text)
    kinds = []
    for start, end, kind in masks:
        name = kind.partition("value of ")[2]  # It is a part of the text, and may itself lie in a secret.
        is_shown = name in masked[max(0, start - NAME_REACH) : end + NAME_REACH]
        kinds.append(kind if is_shown else "secret")
    return masked, kinds


def secret_spans(text: str) -> list[Span]:
    """Where the secrets are, in no order. They may overlap."""
    return [(start, end) for start, end, _ in _secrets(text)]


def _masked(text: str) -> tuple[str, list[Secret]]:
    masks: list[Secret] = []
    for _ in range(MOST_PASSES):  # A mask can uncover a neighbour, such as a token glued to the end of another.
        found = _secrets(text)
        if not found:
            break
        text, masks = covered(text, masks + found)
    return text, masks


def covered(text: str, secrets: Iterable[Secret]) -> tuple[str, list[Secret]]:
    """The text with one mask for each run of overlapping secrets, and those masks. Each has the kind of its first."""
    pieces = []
    masks = []
    done = 0
    length = 0
    for start, end, kind in sorted(secrets, key=attrgetter("start")):
        if start >= done:
            pieces += [text[done:start], MASK]
            length += start - done + len(MASK)
            masks.append(Secret(length - len(MASK), length, kind))
        done = max(done, end)
    return "".join([*pieces, text[done:]]), masks


def _secrets(text: str, escapings: int = 0) -> list[Secret]:
    if len(text) < SHORTEST_MATCH:
        return []
    numbers = _hinted(text)
    if not numbers:
        return []
    rules = [_RULES[number] for number in sorted(numbers)]
    found = list(_found_by([rule for rule in rules if rule not in _BY_CONTEXT], text))
    by_context = [rule for rule in rules if rule in _BY_CONTEXT]
    if by_context:
        plain = without_margins(text)
        found += plain.in_source(_found_by_context(by_context, plain.text, escapings))
    return [secret for secret in found if text[secret.start : secret.end] not in ("", MASK)]


def _found_by(rules: list[Rule], text: str) -> Iterator[Secret]:
    for rule in rules:
        for start, end, *details in rule.find(text):
            yield Secret(start, end, rule.kind.format(*details))


def _found_by_context(rules: list[Rule], text: str, escapings: int) -> Iterator[Secret]:
    """Run the rules, and again inside each literal with escapes: only unescaped does it show where values end."""
    literals = list(escaped_literals(text)) if escapings < MOST_ESCAPINGS else []
    done = 0
    for start, end, kind in sorted(_found_by(rules, text), key=attrgetter("start")):
        earlier = bisect_left(literals, (start, 0))  # A value that starts where a literal does is that literal.
        if end <= done or (earlier and start < literals[earlier - 1][1]):
            continue
        done = end_of_long_word(text, end) if end - start == LONGEST_WORD else end
        yield Secret(start, done, kind)
    for literal in literals:
        if _hinted(text[slice(*literal)]):
            inner = unescaped(text, literal)
            yield from inner.in_source(_secrets(inner.text, escapings + 1))
