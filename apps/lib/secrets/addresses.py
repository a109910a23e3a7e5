"""Credentials in URLs and in the addresses of databases."""

import re
from collections.abc import Iterator

from apps.lib.secrets.rules import Rule, Span
from apps.lib.secrets.values import MASK, is_code, is_placeholder, looks_like_password, looks_random

SHORTEST_TOKEN = 20
LONGEST_PASSWORD = 3_000  # Clouds give out signed tokens as passwords.

_USER = re.compile(r""":\\?/\\?/([^\s/:"'\\?#]{0,200}+):""")
_LONE_USER = re.compile(rf""":\\?/\\?/([\w.~%+=-]{{{SHORTEST_TOKEN},2000}}+)(?::|:x-oauth-basic)?@(?=[\w\[$])""")
_REST = re.compile(rf"""(?:(?!://|["'],["']|["']:["'])\S){{0,{LONGEST_PASSWORD}}}""")
_SURE_HOST = re.compile(
    r"""@(?:(?:[a-z0-9-]+\.)+[a-z]{2,}|[\d.]{7,15}|localhost|[a-z][\w-]+:\d{2,5})(?![^\s:/?,"'`)\\])"""
)
_ANY_HOST = re.compile(r"@(?=[\w\[$%{(</]|$)")
_PORT = re.compile(r"""(?:\d{1,5}|\$\{?\w+\}?|\{[\w.]*\}|%[ds])(?:[/?#,"'`)\]\\]|$)""")
_SIGNATURE = re.compile(r"=(?:(?<=[?&;]sig=)|(?<=[?&;, -][Ss]ignature=)|(?<=[?&]code=))([\w%+/=.-]{16,})")
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)/\w+/\w+/|discord(?:app)?\.com/api/webhooks/\d+/"
    r"|api\.telegram\.org/bot\d+:|/IncomingWebhook/|hooks\.zapier\.com/hooks/catch/\d+/"
    r"|\.infura\.io/v3/|\.alchemy\.com/v2/)([\w/-]{6,})"
)
_WITHOUT_SCHEME = re.compile(
    r"@(?:(?:tcp|unix)\(|(?:[a-z0-9-]{1,60}\.){1,6}[a-z]{2,}|\d{1,3}(?:\.\d{1,3}){3}|localhost)"
)
_USER_AND_PASSWORD = re.compile(r"""(?:^|[\s"'`=(])[\w.-]{1,60}:(?!//)(\S{4,120})\Z""")
_ORACLE = re.compile(r"jdbc:oracle:\w+:\w+/(\S{1,120})@")


def _passwords(text: str) -> Iterator[Span]:
    """scheme://user:password@host. The password may hold anything but white space, even an @ or a slash."""
    for user in _USER.finditer(text):
        rest = _REST.match(text, user.end())
        password = _before_host(rest[0]) if rest else ""
        is_port = _PORT.match(password) and not _is_generated(password)
        if password and not is_port and not user[1].startswith("[") and not is_placeholder(password):
            yield user.end(), user.end() + len(password)
    for user in _LONE_USER.finditer(text):
        if _is_random(user[1]):
            yield user.span(1)


def _before_host(rest: str) -> str:
    if host := _SURE_HOST.search(rest):
        return rest[: host.start()]
    return rest[: max((at.start() for at in _ANY_HOST.finditer(rest)), default=0)]


def _is_generated(text: str) -> bool:
    """As opposed to a port and a path with an id in it."""
    is_base64 = re.fullmatch(r"[A-Za-z0-9+/=]+", text) and not text.islower()
    return bool(is_base64 or re.search(r"[!^*$]", text)) and looks_random(text)


def _without_scheme(text: str) -> Iterator[Span]:
    """user:password@tcp(host) of Go's drivers, user:password@host, and Oracle's user/password@host."""
    for host in _WITHOUT_SCHEME.finditer(text):
        match = _USER_AND_PASSWORD.search(text[max(0, host.start() - 180) : host.start()])
        if not match or "://" in match[0] or is_placeholder(match[1]):
            continue
        password = match[1]
        is_telling = looks_like_password(password) and not is_code(password, in_setting=True)
        is_an_email = re.search(r"""mailto:|serviceAccount:|user:|\+|["'<\[]""", match[0][1:], re.IGNORECASE)
        if host[0].endswith("(") or password.startswith(MASK) or (is_telling and not is_an_email):
            yield host.start() - len(password), host.start()
    for match in _ORACLE.finditer(text):
        if not is_placeholder(match[1]):
            yield match.span(1)


def _signatures(text: str) -> Iterator[Span]:
    return (match.span(1) for match in _SIGNATURE.finditer(text) if _is_random(match[1]))


def _webhooks(text: str) -> Iterator[Span]:
    return (match.span(1) for match in _WEBHOOK.finditer(text) if not is_placeholder(match[1]))


def _is_random(value: str) -> bool:
    return looks_random(value) and not is_placeholder(value)


RULES = [
    Rule(r":\\*/\\*/[!-~]*@", _passwords),
    Rule(r"\w:[!-~]+@(?:tcp\(|unix\(|[a-z0-9-]+\.|localhost)|jdbc:oracle", _without_scheme),
    Rule(r"(?:[?&;]|u0026)(?:sig|code)=|[Ss]ignature=[\w%]", _signatures),
    Rule(r"hooks\.(?:slack|zapier)|api\\*/webhooks|api\.telegram|IncomingWebhook|infura\.io|alchemy\.com", _webhooks),
]
