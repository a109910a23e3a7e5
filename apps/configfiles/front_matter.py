"""A Markdown file that starts with YAML between two `---` lines."""

import re
from typing import NamedTuple

from apps.configfiles import yaml
from apps.configfiles.data import Fields, Unparsable
from apps.configfiles.spans import newline_of, retext
from apps.configfiles.syntax import assign

_OPENING = re.compile(r"\s*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^---[ \t]*(?:\r?\n|\Z)(?:\r?\n)*", re.MULTILINE)
EMPTY = "---\n---\n\n"


class Parts(NamedTuple):
    opening: str
    head: str
    closing: str
    body: str


def is_in(text: str) -> bool:
    return text.lstrip().startswith("---")


def split(text: str) -> Parts:
    if not (opening := _OPENING.match(text)):
        raise Unparsable("it does not start with a --- line", 1)
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Unparsable("the front matter has no closing --- line")
    return Parts(opening[0], text[opening.end() : closing.start()], closing[0], text[closing.end() :])


def parse(text: str, body_key: str) -> Fields:
    parts = split(text)
    try:
        head = yaml.parse(parts.head)
    except Unparsable as error:
        raise Unparsable(error.cause, error.line and error.line + parts.opening.count("\n")) from None
    return head | {body_key: parts.body.replace("\r\n", "\n")}


def edit(text: str, body_key: str, fields: Fields) -> str:
    opening, head, closing, body = split(text)
    newline = newline_of(text)
    keys = {key: value for key, value in fields.items() if key != body_key}
    keys |= {key: value for key, value in yaml.parse(head).items() if key == body_key}
    head = assign(yaml, head, (), keys) if head else yaml.render(keys).replace("\n", newline)
    body = retext(body, fields.get(body_key, ""), newline)
    return opening + head + closing + (newline if body and not closing.endswith("\n") else "") + body
