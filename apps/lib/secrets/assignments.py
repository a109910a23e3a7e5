"""The value after a name and a sign such as = or :, in settings and in code."""

import re
from collections.abc import Iterator

from apps.lib.secrets import headers, yaml_blocks
from apps.lib.secrets.extents import LONGEST_LEAD, Value, ends_line, value_at
from apps.lib.secrets.names import Name
from apps.lib.secrets.prose import COMMON_WORDS, PROGRAMS, TYPE_NAME
from apps.lib.secrets.rules import Span
from apps.lib.secrets.values import MASK, Holds, is_code, is_secret, looks_random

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
_VARIABLE_BEFORE = re.compile(r"(?:^|\n) ?[A-Z_]+=\S*\r?\n ?\Z")
_VARIABLE_AFTER = re.compile(r"\r?\n ?[A-Z_]+=")
_NAMES_A_SECRET = re.compile(r"\w+(?:_|(?<=[a-z])(?=[A-Z]))(?i:pass(?:word|wd|phrase)?|pwd?|secret|token|key)\d?")


def after_sign(name: Name, sign: re.Match[str]) -> Iterator[Span]:
    """The secrets that follow a match of `SIGN`."""
    text = name.source
    start = sign.end()
    if headers.is_header(name.holds, text, start):
        yield from headers.header_values(name.holds, text, start)
        return
    if sign["sign"] == ":" and (block := yaml_blocks.under_name(name, start)):
        yield from block
        return
    if alone := _ON_THE_NEXT_LINE.match(text, start):
        if name.is_clearly_secret(Value(alone.start(1), alone[1], quoted=False)):
            yield alone.span(1)
        return
    if wrapper := _BEFORE_A_STRING.match(text, start):
        start = wrapper.end()
    is_variable = name.is_in_capitals and sign["sign"] == "=" and not name.lead.open_quote
    whole_word = name.lead.starts_line and (is_variable or bool(sign["space"]))
    value = value_at(text, start, name.lead, whole_word=whole_word)
    if value.quoted:
        if _is_quoted_secret(name, sign, value):
            yield value.span
        replacement = _REPLACED_BY.match(text, value.end + 1)
        if replacement and is_secret(name.holds, replacement[1]):
            yield replacement.span(1)
    elif _is_bare_secret(name, sign, value):
        yield _with_more_words(name, value)


def _ends_the_string(name: Name, sign: re.Match[str], value: Value) -> bool:
    """Whether the quote after the sign opens no value, as in "password=" + typed + "&"."""
    quote = name.lead.open_quote
    if sign["closing"] or not quote or not name.source.startswith(quote, sign.end()):
        return False
    return not value.text.removeprefix(quote)[:1].isalnum()


def _is_quoted_secret(name: Name, sign: re.Match[str], value: Value) -> bool:
    if _ends_the_string(name, sign, value):
        return False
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
    if _ends_the_string(name, sign, value) or TYPE_NAME.fullmatch(text.removesuffix(",")):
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
        if name.is_in_capitals and not lead.text.endswith(("(", ", ")):
            return True
        if _NAMES_A_SECRET.fullmatch(value.text) or is_indented:
            return False
        return name.is_flag or lead.in_query or bool(lead.open_quote) or (lead.is_whole and not lead.in_brackets)
    if value.text.endswith((";", "{", "(", "[")) or not _fills_its_line(name, _end_of_phrase(name, value)):
        return False
    if value.text.lower() in COMMON_WORDS:
        return False
    if sign["sign"] == ":":
        return name.is_in_capitals or not _NAMES_A_SECRET.fullmatch(value.text)
    return not is_indented and "." not in name.text and not _NAMES_A_SECRET.fullmatch(value.text)


def _fills_its_line(name: Name, end: int) -> bool:
    """Or for a variable, the string that it is in."""
    lead = name.lead
    if name.is_in_capitals and lead.starts_string and name.source.startswith(lead.open_quote, end):
        return True
    return lead.starts_line and ends_line(name.source, end)


def _end_of_phrase(name: Name, value: Value) -> int:
    """Three or more words with none of a sentence's are a passphrase."""
    more = _MORE_WORDS.match(name.source, value.end)
    words = more[0].split() if more and name.holds is Holds.PASSWORD and value.text.islower() else []
    is_phrase = len(words) >= 2 and all(word.isalpha() and len(word) > 3 and word not in COMMON_WORDS for word in words)
    return more.end() if more and is_phrase else value.end


def _with_more_words(name: Name, value: Value) -> Span:
    """A password may have spaces. After NAME=value, though, a command may follow, which a reviewer must see."""
    more = _MORE_WORDS.match(name.source, value.end)
    if name.holds is not Holds.PASSWORD or not more or not _fills_its_line(name, more.end()):
        return value.span
    if name.source.startswith("=", name.end):
        is_a_password = _is_among_variables(name, more.end()) or _end_of_phrase(name, value) > value.end
        if not is_a_password or more[0].split()[0] in PROGRAMS:
            return value.span
    return value.start, more.end()


def _is_among_variables(name: Name, end: int) -> bool:
    """Whether the line before or after sets one too, as in an env file."""
    before = name.source[max(0, name.start - LONGEST_LEAD) : name.start]
    return bool(_VARIABLE_BEFORE.search(before) or _VARIABLE_AFTER.match(name.source, end))
