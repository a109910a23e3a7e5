"""Passwords that programs and libraries take without naming them, as in `mysql -pVALUE`."""

import re
from collections.abc import Iterator

from apps.lib.secrets.extents import Lead, Value, value_at
from apps.lib.secrets.rules import Rule, Span
from apps.lib.secrets.values import COMMON_WORDS, Holds, is_code, is_secret, looks_like_password

# A command may be written out, or be a list of strings.
_GAP = r"""(?:["']?,\s{0,80}|["']?[ \t]+(?:\\\r?\n[ \t]*)?)"""
_NEXT = rf"""{_GAP}["']?"""
_WORD = r"""[^\s,"']{1,200}+"""
_ANY_ARGUMENTS = r"""(?:[^\s;|&"']{0,400}+(?:[ \t\r"']++|(?<=[\\,])\n|(?<=[\\,]\r)\n|(?<! )[;|&](?! ))){0,60}?"""
_FLAG_START = r"""(?<=[\s"'])"""


def _option(flags: str, rest: str = rf"(?:{_GAP}|=|)") -> str:
    return f"{_ANY_ARGUMENTS}{_FLAG_START}(?:{flags}){rest}"


def _user_and(separator: str) -> str:
    return rf"""(?:{_NEXT}|=["']?|)[^\s"'{separator}]{{0,80}}{separator}"""


# Programs, and what stands between them and the password.
PASSWORD_PLACES = {
    r"mysql|mysqldump|mysqladmin|mysqlimport|mysqlcheck|mysqlsh|mariadb|mariadb-dump|mariadb-admin|7z|7za|unrar|rar": (
        _option("-p", r"""(?![\s,]|["'][\s,\]])""")
    ),
    r"login|twine|useradd|cqlsh|cypher-shell|rabbitmqadmin": _option("-p", rf"(?:{_GAP}|=)"),
    r"mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport": _option("-p"),
    r"sshpass": rf"{_NEXT}-p{_GAP}?",
    r"redis-cli|valkey-cli|redis-benchmark": _option("-a|AUTH|auth", _GAP),
    r"sqlcmd|bcp|osql|isql|mosquitto_pub|mosquitto_sub|ipmitool|zip|unzip": _option("-P"),
    r"ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|ldappasswd|add-generic-password": _option("-w", _GAP),
    r"ssh-keygen": _option("-N|-P", _GAP),
    r"unlock-keychain|create-keychain": _option("-p", _GAP),
    r"openssl": _option(rf"-k{_GAP}|pass:", ""),
    r"gh secret set": _option("-b|--body"),
    r"vault login|vault operator unseal|cargo login|wandb login": r" (?!-)",
    r"doctl": _option("-t", _GAP),
    r"mc alias set": rf"(?: {_WORD}){{3}} ",
    r"net user": rf" {_WORD} (?!/)",
    r"net use": _option(rf"/user:{_WORD} (?!/)", ""),
    r"add_user|change_password|wpa_passphrase": rf"{_NEXT}{_WORD}{_GAP}",
    r"htpasswd": rf"{_NEXT}(?:-\w*n\w*b\w*|-\w*b\w*n\w*|-\w*b\w*{_NEXT}{_WORD}){_NEXT}{_WORD}{_GAP}",
    r"curl|etcdctl": _option("-u|-U|--user|--proxy-user", _user_and(":")),
    r"http|https|xh": f"(?= ){_option('-a|--auth', _user_and(':'))}",
    r"smbclient|rpcclient": _option("-U|--user", _user_and("%")),
    r"lftp": _option("-u", _user_and(",")),
    r"sqlplus|expdp|impdp": r"(?: -\w+)* \w+/",
}
_PROGRAMS = "|".join(PASSWORD_PLACES)
_PROGRAM = re.compile(rf"""(?<![\w-])({_PROGRAMS})(?:\.exe)?(?=[ "'])""")
_PLACES = {program: place for programs, place in PASSWORD_PLACES.items() for program in programs.split("|")}

_PIPED = re.compile(
    r"""\b(?:echo(?: -n)?|printf(?: ['"]?%s(?:\\n)?['"]?)?) +(["']?)(?P<value>[^\n]{1,200}?)\1 *\| *"""
    r"(?:(?P<users>(?:sudo )?chpasswd)|(?P<any>base64$)|sudo -S"
    r"|[^\n|]{0,200}?(?:-stdin|--with-token|secret (?:create|set|put)))",
    re.MULTILINE,
)
_ARGUMENT = r"""\s{0,80}(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\{[^{}\n]{0,200}\}|[\w$.]{1,40}), ?"""
_SECOND_IS_SECRET = (
    r"auth ?= ?|(?:Basic|Digest|Ntlm|Proxy)Auth|Credentials?|\.login|\.authenticate|basic_auth|\.auth"
    r"|jwt\.(?:sign|verify|encode|decode)"
)
_THIRD_IS_SECRET = r"getConnection|mysqli?_connect|new mysqli|new PDO"
_IN_A_CALL = rf"""(?:(?:{_SECOND_IS_SECRET})\(|(?:{_THIRD_IS_SECRET})\({_ARGUMENT}){_ARGUMENT}(?=["'])"""
_SECURE_STRING = r"""ConvertTo-SecureString (?:-String |-AsPlainText |-Force )*(?=["'])"""


def _in_commands(text: str) -> Iterator[tuple[int, int, str]]:
    for program in _PROGRAM.finditer(text):
        place = re.compile(_PLACES[program[1]]).match(text, program.end())
        if place and (password := _password_at(text, place.end())):
            yield password.start, password.end, program[1]


def _in_calls(text: str) -> Iterator[Span]:
    for place in re.finditer(f"{_IN_A_CALL}|{_SECURE_STRING}", text):
        if password := _password_at(text, place.end()):
            yield password.span


def _password_at(text: str, start: int) -> Value | None:
    value = value_at(text, start, Lead(text, start))
    word = value.text
    if not is_secret(Holds.PASSWORD, word) or re.fullmatch(r"[\d.]+:[\d:]+", word):  # Docker's -p is a port.
        return None
    is_prose = word.lower() in COMMON_WORDS or (word.startswith("-") and not looks_like_password(word))
    if not value.quoted and (is_prose or is_code(word, in_setting=not text.endswith(", ", 0, start))):
        return None
    return value


def _piped(text: str) -> Iterator[Span]:
    for match in _PIPED.finditer(text):
        start, end = match.span("value")
        if match["users"]:
            start += match["value"].find(":") + 1
        if is_secret(Holds.LIKELY if match["any"] else Holds.PASSWORD, text[start:end]):
            yield start, end


_TELLING_FLAG = r"(?:-[pPaNwkbtuU]|pass:|--(?:user|proxy|body|auth)|/user)"
_WITH_A_FLAG = rf"""(?:\.exe)?(?:[ \\"'](?:[ -~]|\t|[\\,]\r?\n)*)?[\s"']{_TELLING_FLAG}"""
_WITHOUT_FLAGS = "|".join(programs for programs, place in PASSWORD_PLACES.items() if _FLAG_START not in place)
_COMMAND_HINT = rf"(?:\b|\\[nt])(?:(?:{_PROGRAMS}){_WITH_A_FLAG}|(?:{_WITHOUT_FLAGS})[ \\\"']|redis-|valkey-)"
_CALL_HINT = rf"""(?:{_SECOND_IS_SECRET}|{_THIRD_IS_SECRET})\([\s\\n]*[ -~]+, ?\\*["']|-SecureString"""
RULES = [
    Rule("password given to {}", _COMMAND_HINT, _in_commands),
    Rule("piped password", r"chpasswd|\| *base64|sudo -S|-stdin|--with-token|secret (?:create|set|put)", _piped),
    Rule("password in code", _CALL_HINT, _in_calls),
]
