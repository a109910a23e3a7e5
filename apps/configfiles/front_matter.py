"""A Markdown file that starts with YAML between two `---` lines."""

import re
from typing import NamedTuple

from apps.configfiles import yaml
from apps.configfiles.data import Fields, Unparsable, without
from apps.configfiles.spans import newline_of, retext, with_lf
from apps.configfiles.syntax import assign

_OPENING = re.compile(r"\s*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^---[ \t]*(?:\r?\n|\Z)(?:\r?\n)*", re.MULTILINE)


class Parts(NamedTuple):
    opening: str
    head: str
    closing: str
    body: str


def is_in(text: str) -> bool:
    return text.lstrip().startswith("---")


def added_to(text: str) -> str:
    """Give a text empty front matter, if it has none."""
    if is_in(text):
        return text
    return "---\n---\n\n".replace("\n", newline_of(text)) + text


def split(text: str) -> Parts:
    opening = _OPENING.match(text)
    if not opening:
        raise Unparsable("it does not start with a --- line", 1)
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise Unparsable("the front matter has no closing --- line")
    return Parts(opening[0], text[opening.end() : closing.start()], closing[0], text[closing.end() :])


def parse(text: str, body_key: str) -> Fields:
    parts = split(text)
    try:
        head = yaml.parse(parts.head)
    except Unparsable as error:
        if error.line:
            error.line += parts.opening.count("\n")
        raise
    return head | {body_key: with_lf(parts.body)}


def edit(text: str, body_key: str, fields: Fields) -> str:
    opening, head, closing, body = split(added_to(text))
    newline = newline_of(text)
    keys = without(fields, body_key)
    old_keys = yaml.parse(head)
    if body_key in old_keys:  # A key of the front matter that the body hides.
        keys[body_key] = old_keys[body_key]
    head = assign(yaml, head, (), keys) if head else yaml.render(keys).replace("\n", newline)
    body = retext(body, fields.get(body_key, ""), newline)
    if body and not closing.endswith("\n"):
        closing += newline
    return opening + head + closing + body
