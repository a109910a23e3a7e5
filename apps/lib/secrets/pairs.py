"""A name that stands apart from its value: in a name/value pair, in XML, or as an argument of a call."""

import re
from collections.abc import Iterator

from apps.lib.secrets import headers, yaml_blocks
from apps.lib.secrets.extents import Lead, value_at
from apps.lib.secrets.names import Name
from apps.lib.secrets.rules import Span
from apps.lib.secrets.values import Holds, is_code, is_secret, looks_like_password

REACH = 300  # How far a value may be from its name.

_NAME_KEY = r"""(?:name|key|id|variable|output|header)\\*["']?"""
_AFTER_NAME_KEY = re.compile(
    rf"""(?i:{_NAME_KEY}(?: *[:=>] *| +(?=["'])|(?<=--name) +|(?<=--key) +)\\*["']?/?[\w/]*)$"""
)
_ENDS_A_NAME = re.compile(r"""[\\"'<\r\n]|,? (?:value|--|#)|\Z""")
_VALUE_KEY = (
    r"""(?:\b(?:Parameter)?[Vv]alue|\bdefault|\bcontent)\\*["']? *[:=] *"""
    r"|--(?:value|secret-string)[ =]|<(?:string|[Vv]alue)>"
)
_VALUE_OR_NEXT_PAIR = re.compile(
    rf"(?P<value>{_VALUE_KEY})|(?i:(?<!/)\b{_NAME_KEY} *[:=>])|valueFrom|[}}]|/>|\n\s*\n|\n *- "
)
_VALUE_FIRST = re.compile(
    rf"""(?:- |[{{]\s*\\*["']?|<\w+ )(?:{_VALUE_KEY})(?=(?:"[^"\n]*"|[^\n{{}}"]*+|[^\n]*\n)[^\n{{}}-]*\Z)"""
)
_NESTED_VALUE = re.compile(r"""["']?(?::| =)\s{0,80}(?:\{[^{}]{0,120}?)?["']?\b(?:value|default)["']?(?::| =) *""")

_OPENS_ELEMENT = re.compile(r"""(?:<(?:\w+:)?|<[^<>]* (?:name|key)=["'])$""")
_ELEMENT = re.compile(r"""(?:["'](?=>)|(?: [\w:]+="[^"<>\n]{0,80}"){0,4})>\s{0,80}(?:<!\[CDATA\[)?""")
_ELEMENT_TEXT = re.compile(r"([^\n]{1,400}?|[^\s<]+)(?:\]\]>)?\s{0,80}</")

_SECOND_ARGUMENT = re.compile(r"""["']\s{0,80},\s{0,80}(?:(?:default|defaultValue|value) ?[=:] ?)?(?=b?["'`])""")
_FALLBACK = re.compile(
    r"""(?:["'][)\]])?\s{0,80}(?:\|\||\?\?|\?:|or|\{|\.(?:unwrap_or(?:_else)?|orElse|getOrElse)\((?:\|_?\|)?"""
    r"""|\| ?default\(?|\.(?:fill|type|send_?[kK]eys)\()"""
    r"""\s{0,80}(?=["'`])"""
)
_GETTER_OR_SETTER = re.compile(
    r"""(?i:env|get|set|put|add|append|define|fetch|config|header|property|fill)\w*\(\s*["']#?$"""
)
_ONLY_ARGUMENT = re.compile(r"""\(\s{0,80}(?=["'])""")
_ANOTHER_NAME = re.compile(r"[a-z_]*password\d")
_NOT_A_SETTER = re.compile(r"(?:^|\.)_?(?:get|read|ask|prompt|check|has|is|find|load|fetch|require|delete)[^.]*$", re.I)


def values_apart(name: Name) -> Iterator[Span]:
    """The secrets that belong to this name from a distance."""
    yield from _in_a_pair(name)
    yield from _in_a_call(name)
    element = _ELEMENT.match(name.source, name.end)  # <password>value</password>, or <entry key="password">
    if element and _OPENS_ELEMENT.search(name.lead.text):
        yield from _element_text(name, element.end())


def _in_a_pair(name: Name) -> Iterator[Span]:
    """Find the value in a pair, as Kubernetes, Terraform, CloudFormation and .NET write their settings."""
    text = name.source
    if nested := _NESTED_VALUE.match(text, name.end):
        yield from _value(name, nested.end())
    if not _ENDS_A_NAME.match(text, name.end) or not _AFTER_NAME_KEY.search(name.lead.text[-80:]):
        return
    following = _VALUE_OR_NEXT_PAIR.search(text, name.end, name.end + REACH)
    if following and following["value"]:
        yield from _value(name, following.end())
    elif preceding := _VALUE_FIRST.search(text, max(0, name.start - REACH), name.start):
        yield from _value(name, preceding.end())


def _element_text(name: Name, start: int) -> Iterator[Span]:
    content = _ELEMENT_TEXT.match(name.source, start)
    if content and not re.match(r"</?[A-Za-z][\w:]+[ >/]", content[1]) and is_secret(name.holds, content[1]):
        yield content.span(1)


def _in_a_call(name: Name) -> Iterator[Span]:
    """Find the value in getenv("NAME", "value"), env.NAME || "value" and setPassword("value")."""
    text = name.source
    if fallback := _FALLBACK.match(text, name.end):
        yield from _value(name, fallback.end())
    elif second := _SECOND_ARGUMENT.match(text, name.end):
        before = text[max(0, name.start - 100) : name.start]
        if _GETTER_OR_SETTER.search(before):
            yield from _value(name, second.end())
        elif before.endswith(('("', "('")):
            yield from _value(name, second.end(), must_look_the_part=True)
    elif (only := _ONLY_ARGUMENT.match(text, name.end)) and not _NOT_A_SETTER.search(name.text):
        is_setter = re.search(r"(?:^|\.)(?:set|with)[^.]*$|^PASSWORD$|\.password$", name.text)
        yield from _value(name, only.end(), must_look_the_part=not is_setter)


def _value(name: Name, start: int, *, must_look_the_part: bool = False) -> Iterator[Span]:
    text = name.source
    block = yaml_blocks.block_scalar(text, start)
    if headers.is_header(name.holds, text, start):
        yield from headers.header_values(name.holds, text, start)
    elif text[start - 1] == ">":
        yield from _element_text(name, start)
    elif block:
        yield block
    else:
        lead = Lead(text, start)
        value = value_at(text, start, lead, whole_word=not lead.in_brackets)
        if must_look_the_part and (not looks_like_password(value.text) or _ANOTHER_NAME.fullmatch(value.text)):
            return
        in_setting = name.holds is not Holds.MAYBE and not lead.in_brackets and not value.text.endswith(",")
        if is_secret(name.holds, value.text) and (value.quoted or not is_code(value.text, in_setting=in_setting)):
            yield value.span
