"""Credentials that give themselves away by their shape: vendors' tokens, private keys and password hashes."""

import re
from base64 import b64decode
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest

from apps.lib.secrets.rules import Rule, Span
from apps.lib.secrets.values import MASK, looks_random

LONGEST_KEY = 20_000

# Prefixes, and what follows them. Python's engine and Rust's both read these.
TOKENS = {
    "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or- sk-lf-": r"[\w-]{16,}",  # Anthropic, OpenAI, OpenRouter, Langfuse
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\w{20,}",
    "glpat- glrt- gldt- glptt- gloas- glcbt- glft- glffct- glimt- glagent- glsoat- GR1348941": (  # GitLab
        r"[\w-]{20,}(?:\.\w\w\.?\w{7,9})?"
    ),
    "AKIA ASIA ABIA ACCA": r"[A-Z0-9]{16}\b",  # AWS
    "ABSK bedrock-api-key-": r"[A-Za-z0-9+/]{40,}=*",
    "AIza GOCSPX- hvs. hvb. hvr.": r"[\w-]{24,}",  # Google, Vault
    "ya29.": r"(?:c\.)?[\w-]{24,}(?:\.[\w-]+)*",
    "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-": r"\d[\w-]{14,}",  # Slack
    "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_": r"[A-Za-z0-9+/]{12,}=*",  # Stripe
    "tdk_ npm_ hf_ gsk_ r8_ ntn_ lin_api_ sbp_ xai- pplx- tvly- api_org_": r"[A-Za-z0-9]{24}[\w-]*",
    "dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_": r"[A-Za-z0-9]{24}[\w-]*",  # DigitalOcean, Shopify
    "lsv2_pt_ lsv2_sk_ glsa_ sntrys_ sntryu_ sb_secret_ dckr_pat_ ATATT3 AGE-SECRET-KEY-": r"[\w+/=-]{24,}",
    "pypi-": r"Ag[\w-]{30,}",
    "SG.": r"[\w-]{20,24}\.[\w-]{40,}",  # SendGrid
    "$2a$ $2b$ $2y$": r"\d\d\$[\w./]{53}",  # Password hashes, which can be cracked
    "$1$ $5$ $6$ $y$ $apr1$ $argon2id$ $argon2i$ pbkdf2_sha256$ SCRAM-SHA-256$": r"[\w./+=,:$]{28,}",
}
# A name in code can start like these, so what follows must also look random.
RANDOM_TOKENS = {
    "sk- sk_ csk- nvapi- tvly-dev- pcsk_ fw_ fc- re_ pa- jina_ e2b_ phx_ figd_ rnd_ napi_ nfp_ tskey- tr_prod_": (
        r"[\w-]{20,}"
    ),
    "dapi pul- pnu_ PMAK- rdme_ rubygems_ sgp_ shippo_live_ shippo_test_ xkeysib- CLOJARS_ ico- p8e-": r"[\w-]{32,}",
    "HRKU- fo1_ fio-u- tk-us- sha256~ sq0atp- sq0csp- EAAA EAAC EAAM EZAK EZTK AKCp cmVmdGtu 1//0": r"[\w-]{36,}",
    "duffel_live_ duffel_test_ s-s4t2ud- s-s4t2af- FLWSECK- FLWSECK_TEST- CCIPAT_ bkua_ sqp_ squ_ ATBB": r"[\w-]{28,}",
    "pscale_tkn_ pscale_pw_ pscale_oauth_ dp.pt. dp.st. dp.sa. dp.ct. dt0c01.": r"[\w.=-]{32,}",
    "ops_eyJ eyJrIjoi glc_ fm1a_ fm1r_ fm2_ ZXlKaGJHY2lPaU": r"[\w+/-]{32,}=*",
    "sm_pat_ sm_aat_ sm_sat_ LTAI NRAK-": r"[A-Za-z0-9]{16,}",
    "secret_": r"[A-Za-z0-9]{43}",  # Notion
    "key- SK": r"[0-9a-fA-F]{32}\b",  # Mailgun, Twilio
    "API-": r"[A-Z0-9]{26,}",  # Octopus
    "A3-": r"[A-Z0-9]{6}-[A-Z0-9-]{29,}",  # 1Password
    "pat": r"[A-Za-z0-9]{14}\.[0-9a-f]{64}",  # Airtable
    "pat. sat.": r"[\w-]{22}\.\w{24}\.\w{20}",  # Harness
    "v1.0-": r"[0-9a-f]{24}-[0-9a-f]{64,}",  # Cloudflare
}
# Those with their mark inside: Terraform Cloud, Entra ID, Telegram, MaxMind and Mailchimp.
_MARKED_INSIDE = (
    r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}|[\w~.]{3}\dQ~[\w~.-]{31,}|\d{8,10}:AA[\w-]{33}"
    r"|[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk|[0-9a-f]{32}-us\d{1,2}\b"
)
_TOKEN_WITH_MARK = re.compile(_MARKED_INSIDE, re.ASCII)

# A token starts a word. In raw records it may also follow an escape: \n, \u003d, %20 or a terminal colour.
_STARTS_WORD = r"(?<![A-Za-z0-9]{0})|(?<=\\[nrt]{0})|(?<=\\u00..{0})|(?<=%..{0})|(?<=[\[;]\dm{0})|(?<=[\[;]\d\dm{0})"
_FILLER = re.compile(r"[xX]{12}$|(?i:your.?(?:api.?)?(?:key|token))")
# After the header, a signed one has two parts and an encrypted one four.
_WEB_TOKEN = r"[\w-]{12,2000}+\.(?:eyJ[\w-]{8,}+\.[\w-]*|[\w-]*+\.[\w-]{16,}+\.[\w-]{8,}+\.[\w-]+)"
_LONG_WORD = re.compile(r"[A-Za-z0-9]{10}")
_AFTER_MASK = re.compile(rf"{re.escape(MASK)}([\w.+/=|~-]{{12,}})", re.ASCII)

_KEY_EDGE = re.compile(r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,30}(?:PRIVATE KEY(?: BLOCK)?|Static key V1) ?-{4,5}")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{32}")
_BARE_KEY = re.compile(r"(?:\s|\\+[nr])*[A-Za-z0-9+/=]{8}(?:[A-Za-z0-9+/=\s.]|\\+[nr/])*")
_CUT_KEY = re.compile(r"(?s:.{0,200}?)[A-Za-z0-9+/=]{40,}+(?:(?s:.{1,24}?)[A-Za-z0-9+/=]{20,}+)*")
_KEY_TAIL = re.compile(r"[A-Za-z0-9+/]{60,76}(?s:.{1,24}?)(?:[A-Za-z0-9+/=]{4,76}(?s:.{1,24}?))?\Z")
_KEY_RUN = re.compile(r"[A-Za-z0-9+/=]{60,}")
_ENCODED_PEM = re.compile(r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}=*")
_PUTTY_KEY = re.compile(
    r"Private-Lines: \d+(?:\s|\\+[nr])+([A-Za-z0-9+/=]{20,}+(?:(?:[\s\d→]|\\+[nr]){1,16}[A-Za-z0-9+/=]{4,}+(?!-))*)"
)
_WEB_KEY_PART = re.compile(r"""["'](?:d|p|q|dp|dq|qi|k)\\*["']: ?\\*["']([\w-]{20,})""")


def _token_rule(prefixes: str, tail: str, *, must_look_random: bool) -> Rule:
    literals = [re.escape(prefix) for prefix in prefixes.split()]

    def find(text: str) -> Iterator[Span]:
        for literal in literals:
            for token in _token_pattern(literal, tail).finditer(text):
                if not _FILLER.search(token[0]) and (not must_look_random or _is_random_word(token)):
                    yield token.span()

    return Rule(rf"(?:\b|_|\\[nrt]|(?:u00|%)\w\w|\dm)(?:{'|'.join(literals)}){tail}", find)


def _is_random_word(token: re.Match[str]) -> bool:
    """Not a name, and not a stretch of base64 that happens to start like a token."""
    is_in_base64 = token.string.endswith(("+", "/", "-", "_"), 0, token.start())
    return not is_in_base64 and looks_random(token[1]) and bool(_LONG_WORD.search(token[1]))


@cache
def _token_pattern(literal: str, tail: str) -> re.Pattern[str]:
    return re.compile(f"{literal}(?:{_STARTS_WORD.format(literal)})({tail})", re.ASCII)


def _web_tokens(text: str) -> Iterator[Span]:
    return (token.span() for token in _token_pattern("eyJ", _WEB_TOKEN).finditer(text))


def _tokens_with_marks(text: str) -> Iterator[Span]:
    return (token.span() for token in _TOKEN_WITH_MARK.finditer(text))


def _rests_of_tokens(text: str) -> Iterator[Span]:
    """What a rule left of a token whose alphabet it did not know."""
    return (rest.span() for rest in _AFTER_MASK.finditer(text) if looks_random(rest[1]))


def _private_keys(text: str) -> Iterator[Span]:
    """What lies between the BEGIN and END lines, which stay. Code that only names those lines is left alone."""
    edges = list(_KEY_EDGE.finditer(text))
    if edges and edges[0][1] == "END":
        yield from _key_without_start(text, edges[0].start())
    for edge, following in zip_longest(edges, edges[1:]):
        if edge[1] != "BEGIN":
            continue
        start = edge.end()
        end = following.start() if following else len(text)
        is_closed = following and following[1] == "END" and end - start < LONGEST_KEY
        has_key = _KEY_LINE.search(text, start, min(end, start + 300))
        if is_closed and (has_key or _BARE_KEY.fullmatch(text, start, end)):
            yield start, end
        elif cut_short := _CUT_KEY.match(text, start, end):
            yield cut_short.span()


def _key_without_start(text: str, end: int) -> Iterator[Span]:
    """As `tail` prints it."""
    if not _KEY_TAIL.search(text, max(0, end - 200), end):
        return
    start = end
    for line in reversed(list(_KEY_RUN.finditer(text, max(0, end - LONGEST_KEY), end))):
        if start - line.end() > (120 if start == end else 24):
            break
        start = line.start()
    if start < end:
        yield start, end


def _other_private_keys(text: str) -> Iterator[Span]:
    """PEM in base64, as Kubernetes keeps it, PuTTY's format, and JSON Web Keys."""
    for encoded in _ENCODED_PEM.finditer(text):
        if b"PRIVATE" in b64decode(encoded[0][:64]):
            yield encoded.span()
    for key in _PUTTY_KEY.finditer(text):
        yield key.span(1)
    if "kty" in text:
        yield from (part.span(1) for part in _WEB_KEY_PART.finditer(text))


RULES = [
    *(_token_rule(prefixes, tail, must_look_random=False) for prefixes, tail in TOKENS.items()),
    *(_token_rule(prefixes, tail, must_look_random=True) for prefixes, tail in RANDOM_TOKENS.items()),
    Rule(r"eyJ[\w-]+\.", _web_tokens),
    Rule(r"\.atlasv1\.|\dQ~|\d:AA|_mmk|[0-9a-f]-us\d", _tokens_with_marks),
    Rule(r"\[masked\][\w.+/=|~-]", _rests_of_tokens),
    Rule(r"PRIVATE KEY|Static key V1", _private_keys),
    Rule(r"""LS0tLS1CRUdJTi|Private-Lines|kty\\*["']""", _other_private_keys),
]
