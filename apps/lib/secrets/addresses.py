"""Credentials in URLs and in the addresses of databases."""

import re
from collections.abc import Iterator

from apps.lib.secrets.rules import Rule, Span, finder
from apps.lib.secrets.values import MASK, is_code, is_filled_in, is_random, looks_like_password, looks_random

LONGEST_PASSWORD = 3_000  # Clouds give out signed tokens as passwords.

_USER = re.compile(r""":\\?/\\?/([^\s/:"'\\?#]{0,200}+):""")
_LONE_USER = r""":\\?/\\?/([\w.~%+=-]{20,2000}+)(?::|:x-oauth-basic)?@(?=[\w\[$])"""
_REST = re.compile(rf"""(?:(?!://|["'],["']|["']:["'])\S){{0,{LONGEST_PASSWORD}}}""")
_SURE_HOST = re.compile(
    r"""@(?:(?:[a-z0-9-]+\.)+[a-z]{2,}|[\d.]{7,15}|localhost|[a-z][\w-]+:\d{2,5})(?![^\s:/?,"'`)\\])"""
)
_LAST_HOST = re.compile(r"@(?=[\w\[$%{(</]|$)(?!.*?@(?:[\w\[$%{(</]|$))")
_PORT = re.compile(r"""(?:\d{1,5}|\$\{?\w+\}?|\{[\w.]*\}|%[ds])(?:[/?#,"'`)\]\\]|$)""")
_SIGNATURE = r"=(?:(?<=[?&;]sig=)|(?<=[?&;, -][Ss]ignature=)|(?<=[?&]code=))([\w%+/=.-]{16,})"
_WEBHOOK = (
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)/\w+/\w+/|discord(?:app)?\.com/api/webhooks/\d+/"
    r"|api\.telegram\.org/bot\d+:|/IncomingWebhook/|hooks\.zapier\.com/hooks/catch/\d+/"
    r"|\.infura\.io/v3/|\.alchemy\.com/v2/)([\w/-]{6,})"
)
_WITHOUT_SCHEME = re.compile(
    r"@(?:(?:tcp|unix)\(|(?:[a-z0-9-]{1,60}\.){1,6}[a-z]{2,}|\d{1,3}(?:\.\d{1,3}){3}|localhost)"
)
_USER_AND_PASSWORD = re.compile(r"""(?:^|[\s"'`=(])[\w.-]{1,60}:(?!//)(\S{4,120})\Z""")
_IN_AN_EMAIL = re.compile(r"""mailto:|serviceAccount:|user:|\+|["'<\[]""", re.IGNORECASE)


def _passwords(text: str) -> Iterator[Span]:
    """Find those in scheme://user:password@host. One may hold anything but white space, even an @ or a slash."""
    for user in _USER.finditer(text):
        rest = _REST.match(text, user.end())
        password = _before_host(rest[0]) if rest else ""
        is_port = _PORT.match(password) and not _is_generated(password)
        if not is_port and not user[1].startswith("[") and is_filled_in(password):
            yield user.end(), user.end() + len(password)


def _before_host(rest: str) -> str:
    host = _SURE_HOST.search(rest) or _LAST_HOST.search(rest)
    return rest[: host.start()] if host else ""


def _is_generated(text: str) -> bool:
    """Whether this is a random password rather than a port and a path with an id in it."""
    is_base64 = re.fullmatch(r"[A-Za-z0-9+/=]+", text) and not text.islower()
    return bool(is_base64 or re.search(r"[!^*$]", text)) and looks_random(text)


def _without_scheme(text: str) -> Iterator[Span]:
    """Find those in user:password@host, and in user:password@tcp(host) of Go's drivers."""
    for host in _WITHOUT_SCHEME.finditer(text):
        match = _USER_AND_PASSWORD.search(text[max(0, host.start() - 180) : host.start()])
        if not match or "://" in match[0] or not is_filled_in(match[1]):
            continue
        password = match[1]
        is_telling = looks_like_password(password) and not is_code(password, in_setting=True)
        if host[0].endswith("(") or password.startswith(MASK) or (is_telling and not _IN_AN_EMAIL.search(match[0], 1)):
            yield host.start() - len(password), host.start()


_PASSWORD = "password in a connection string"
_WEBHOOK_HINT = r"hooks\.(?:slack|zapier)|api\\*/webhooks|api\.telegram|IncomingWebhook|infura\.io|alchemy\.com"
RULES = [
    Rule(_PASSWORD, r":\\*/\\*/[!-.0-~]*:[!-~]*@", _passwords),
    Rule(_PASSWORD, r"\w:[!-~]+@(?:tcp\(|unix\(|[a-z0-9-]+\.|localhost)", _without_scheme),
    Rule(_PASSWORD, "jdbc:oracle", finder(r"jdbc:oracle:\w+:\w+/(\S{1,120})@", is_filled_in)),
    Rule("token in a URL", r":\\*/\\*/[\w.~%+=:-]+@", finder(_LONE_USER, is_random)),
    Rule("signed URL", r"(?:[?&;]|u0026)(?:sig|code)=|[Ss]ignature=[\w%]", finder(_SIGNATURE, is_random)),
    Rule("webhook URL", _WEBHOOK_HINT, finder(_WEBHOOK, is_filled_in)),
]
