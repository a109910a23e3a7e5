"""The value after a name and a sign such as = or :, in settings and in code."""

import re
from collections.abc import Iterator

from apps.lib.secrets import headers, yaml_blocks
from apps.lib.secrets.extents import LONGEST_LEAD, Value, ends_line, ends_the_string, value_at
from apps.lib.secrets.names import Name
from apps.lib.secrets.rules import Span
from apps.lib.secrets.values import COMMON_WORDS, MASK, PROGRAMS, TYPE_NAME, Holds, is_code, is_secret, looks_random

SIGN = re.compile(
    r"""(?P<closing>\\*["'`]\]?|\]|\*\*|\[\d*\])?"""
    r"(?:\??: ?&?(?:'static )?[A-Za-z][\w.\[\]<>|? ]{1,30}(?= = )| (?:string|\[\]byte|TEXT)(?= =))?"  # A declared type
    r"""[ \t]{0,60}(?P<sign>[!=]==?(?= )|:=|\?=|\|\|=|=>(?=[ "'\\])|<-(?= )|=(?!=[="'`])|:(?!:)|：)"""
    r"(?:\*\*(?= ))?(?P<space>[ \t]{0,60})"
)
_BEFORE_A_STRING = re.compile(
    r"""(?:(?:new )?(?:\[\]byte|SecretStr|Secret|SecretString(?:::\w+)?|String(?:::from)?|Some|Buffer\.from"""
    r"""|(?:aws|pulumi)\.(?:String|secret)|sensitive|Field)?\(\s{0,80}(?:default=)?"""
    r"|ConvertTo-SecureString (?:-String )?"
    r"""|\r?\n[ \t]{1,60}(?=["']\S+["'][,;]?\r?\n))(?=[bru]?["'`])"""
)
_ON_THE_NEXT_LINE = re.compile(r"""(?:<<-?'?[A-Z]+'?)?\r?\n[ \t]{0,60}([^\s"'=:]{6,400}+=*)\r?(?:\n|\Z)""")
_REPLACED_BY = re.compile(r' -> "([^"\n]{4,400})"')  # In Terraform's plan.
_OPERATOR = re.compile(r"[,;(){}\[\]?`]|&&|\|\|")
_MORE_WORDS = re.compile(r"(?: [^\W_][\w!?.,'@#%&*-]*){1,12}")
_MORE_OF_A_PHRASE = re.compile(r"(?: [^\W\d_]{4,}){2,12}")
_VARIABLE_BEFORE = re.compile(r"(?:^|\n) ?[A-Z_]+=\S*\r?\n ?\Z")
_VARIABLE_AFTER = re.compile(r"\r?\n ?[A-Z_]+=")
_NAMES_A_SECRET = re.compile(r"\w+(?:_|(?<=[a-z])(?=[A-Z]))(?i:pass(?:word|wd|phrase)?|pwd?|secret|token|key)\d?")


def after_sign(name: Name, sign: re.Match[str]) -> Iterator[Span]:
    """The secrets that follow a match of `SIGN`."""
    text = name.source
    start = sign.end()
    if headers.is_header(name.holds, text, start):
        yield from headers.header_values(name.holds, text, start)
    elif sign["sign"] == ":" and (block := list(yaml_blocks.under_name(name, start))):
        yield from block
    elif alone := _ON_THE_NEXT_LINE.match(text, start):
        if name.is_clearly_secret(Value(alone.start(1), alone[1], quoted=False)):
            yield alone.span(1)
    elif sign["closing"] or not ends_the_string(name.lead, text, start):
        yield from _on_the_same_line(name, sign)


def _on_the_same_line(name: Name, sign: re.Match[str]) -> Iterator[Span]:
    text = name.source
    last_match = _BEFORE_A_STRING.match(text, sign.end()) or sign
    value = value_at(text, last_match.end(), name.lead, whole_word=bool(sign["space"]) and name.lead.starts_line)
    if value.quoted:
        if _is_quoted_secret(name, sign, value):
            yield value.span
        replacement = _REPLACED_BY.match(text, value.end + 1)
        if replacement and is_secret(name.holds, replacement[1]):
            yield replacement.span(1)
    elif _is_bare_secret(name, sign, value):
        yield _with_more_words(name, value)


def _is_quoted_secret(name: Name, sign: re.Match[str], value: Value) -> bool:
    if sign["sign"].startswith(("==", "!=")):
        return name.is_clearly_secret(value)
    if sign["closing"] and name.lead.text[:-1].rstrip().endswith(("?", "case")):
        return False  # shown ? "password" : "text"
    return is_secret(name.holds, value.text)


def _is_bare_secret(name: Name, sign: re.Match[str], value: Value) -> bool:
    text = value.text
    if text.startswith(MASK):
        return True
    if sign["sign"] not in ("=", ":", "：", ":=", "?=") or (sign["closing"] or "").endswith(('"', '"]')):
        return False  # Code, or JSON's numbers and constants.
    if TYPE_NAME.fullmatch(text.removesuffix(",")):
        return False
    if sign["sign"] == ":" and not sign["space"]:
        is_in_a_path = name.lead.text.endswith(("/", ":"))
        return not is_in_a_path and not _OPERATOR.search(text) and name.is_clearly_secret(value)
    in_setting = _is_setting(name, sign, value)
    if not in_setting and not sign["space"] and _OPERATOR.search(text) and not name.lead.starts_line:
        return False  # Minified code.
    if sign["sign"] == "=" and sign["space"] and text.endswith(";") and not looks_random(text):
        return False  # A statement.
    if text.isdigit():
        return name.holds is Holds.PASSWORD and len(text) >= (4 if in_setting else 6)
    if not in_setting or sign["space"]:
        text = text.removesuffix(",").removesuffix(";")
    return is_secret(name.holds, text) and not is_code(text, in_setting=in_setting)


def _is_setting(name: Name, sign: re.Match[str], value: Value) -> bool:
    """Whether this is a line of a config file or a part of a command, where a plain word is the value itself."""
    lead = name.lead
    is_indented = len(lead.indent or "") > 1  # A diff adds one space.
    if value.text.endswith((",", ")")) and value.text[:-1].isidentifier():
        return False
    if sign["sign"] == "=" and not sign["space"] and sign.start("sign") == name.end:
        if name.text.isupper() and not lead.text.endswith(("(", ", ")):
            return True
        if _NAMES_A_SECRET.fullmatch(value.text) or is_indented:
            return False
        return name.is_flag or lead.in_query or bool(lead.open_quote) or (lead.is_whole and not lead.in_brackets)
    if value.text.endswith((";", "{", "(", "[")) or not _fills_its_line(name, _end_of_phrase(name, value)):
        return False
    if value.text.lower() in COMMON_WORDS:
        return False
    if sign["sign"] == ":":
        return name.text.isupper() or not _NAMES_A_SECRET.fullmatch(value.text)
    return not is_indented and "." not in name.text and not _NAMES_A_SECRET.fullmatch(value.text)


def _fills_its_line(name: Name, end: int) -> bool:
    """Whether the name and its value fill their line or, for a variable, the string that they are in."""
    lead = name.lead
    if name.text.isupper() and lead.starts_string and name.source.startswith(lead.open_quote, end):
        return True
    return lead.starts_line and ends_line(name.source, end)


def _end_of_phrase(name: Name, value: Value) -> int:
    """Where a passphrase ends, which is three or more words with none of a sentence's. Else where the value does."""
    more = _MORE_OF_A_PHRASE.match(name.source, value.end)
    if more and name.holds is Holds.PASSWORD and value.text.islower() and COMMON_WORDS.isdisjoint(more[0].split()):
        return more.end()
    return value.end


def _with_more_words(name: Name, value: Value) -> Span:
    """The span of a password with its spaces. After NAME=value a command may follow, which a reviewer must see."""
    text = name.source
    more = _MORE_WORDS.match(text, value.end)
    if name.holds is not Holds.PASSWORD or not more or not _fills_its_line(name, more.end()):
        return value.span
    if text.startswith("=", name.end):
        before = text[max(0, name.start - LONGEST_LEAD) : name.start]
        is_in_env_file = _VARIABLE_BEFORE.search(before) or _VARIABLE_AFTER.match(text, more.end())
        is_phrase = _end_of_phrase(name, value) == more.end()
        if not (is_in_env_file or is_phrase) or more[0].split()[0] in PROGRAMS:
            return value.span
    return value.start, more.end()
