"""Credentials that give themselves away by their shape: vendors' tokens, private keys and password hashes."""

import re
from base64 import b64decode
from collections.abc import Iterator
from itertools import zip_longest

from apps.lib.secrets.rules import Rule, Span, finder
from apps.lib.secrets.values import MASK, looks_random

LONGEST_KEY = 20_000

_PLAIN = r"[A-Za-z0-9]{24}[\w-]*"
_GITLAB = "glpat- glrt- gldt- glptt- gloas- glcbt- glft- glffct- glimt- glagent- glsoat- GR1348941"
_HASHES = "$1$ $5$ $6$ $y$ $apr1$ $argon2id$ $argon2i$ pbkdf2_sha256$ SCRAM-SHA-256$"
_ANY_TOKEN = "token that starts with {}"

# The kind, its prefixes, and what follows them. That is part of the hint too.
TOKENS = [
    ("Anthropic API key", "sk-ant-", r"[\w-]{16,}"),
    ("OpenAI API key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{16,}"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\w{20,}"),
    ("GitLab token", _GITLAB, r"[\w-]{20,}(?:\.\w\w\.?\w{7,9})?"),
    ("AWS access key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    ("Amazon Bedrock API key", "ABSK bedrock-api-key-", r"[A-Za-z0-9+/]{40,}=*"),
    ("Google key", "AIza GOCSPX-", r"[\w-]{24,}"),
    ("Google access token", "ya29.", r"(?:c\.)?[\w-]{24,}(?:\.[\w-]+)*"),
    ("Vault token", "hvs. hvb. hvr.", r"[\w-]{24,}"),
    ("Slack token", "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", r"\d[\w-]{14,}"),
    ("Stripe key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", r"[A-Za-z0-9+/]{12,}=*"),
    ("Tracedesk token", "tdk_", _PLAIN),
    ("npm token", "npm_", _PLAIN),
    ("PyPI token", "pypi-", r"Ag[\w-]{30,}"),
    ("SendGrid key", "SG.", r"[\w-]{20,24}\.[\w-]{40,}"),
    ("password hash", "$2a$ $2b$ $2y$", r"\d\d\$[\w./]{53}"),  # These can be cracked.
    ("password hash", _HASHES, r"[\w./+=,:$]{28,}"),
    (_ANY_TOKEN, "sk-or- sk-lf-", r"[\w-]{16,}"),
    (_ANY_TOKEN, "hf_ gsk_ r8_ ntn_ lin_api_ sbp_ xai- pplx- tvly- api_org_", _PLAIN),
    (_ANY_TOKEN, "dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_", _PLAIN),
    (
        _ANY_TOKEN,
        "lsv2_pt_ lsv2_sk_ glsa_ sntrys_ sntryu_ sb_secret_ dckr_pat_ ATATT3 AGE-SECRET-KEY-",
        r"[\w+/=-]{24,}",
    ),
]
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

# A token starts a word. In raw records it may also follow an escape: \n, \u003d, %20 or a terminal colour.
_STARTS_WORD = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\u00..)|(?<=%..)|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))"
_FILLER = re.compile(r"[xX]{12}$|(?i:your.?(?:api.?)?(?:key|token))")
# After the header, a signed one has two parts and an encrypted one four.
_WEB_TOKEN = r"eyJ[\w-]{12,2000}+\.(?:eyJ[\w-]{8,}+\.[\w-]*|[\w-]*+\.[\w-]{16,}+\.[\w-]{8,}+\.[\w-]+)"
_LONG_WORD = re.compile(r"[A-Za-z0-9]{10}")
_AFTER_MASK = r"\[masked\][A-Za-z0-9_.+/=|~-]{12,}"  # What a rule left of a token whose alphabet it did not know.

_KEY_EDGE = re.compile(r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,30}(?:PRIVATE KEY(?: BLOCK)?|Static key V1) ?-{4,5}")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{32}")
_BARE_KEY = re.compile(r"(?:\s|\\+[nr])*[A-Za-z0-9+/=]{8}(?:[A-Za-z0-9+/=\s.]|\\+[nr/])*")
_CUT_KEY = re.compile(r"(?s:.{0,200}?)[A-Za-z0-9+/=]{40,}+(?:(?s:.{1,24}?)[A-Za-z0-9+/=]{20,}+)*")
_TAIL_BACKWARDS = re.compile(r"(?s)(?:.{1,24}?[A-Za-z0-9+/=]{4,59}+)??(?:.{0,24}?[A-Za-z0-9+/=]{60,}+)+")
_ENCODED_PEM = r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}=*"  # In base64, as Kubernetes keeps it.
_PUTTY_KEY = (
    r"Private-Lines: \d+(?:\s|\\+[nr])+([A-Za-z0-9+/=]{20,}+(?:(?:[\s\d→]|\\+[nr]){1,16}[A-Za-z0-9+/=]{4,}+(?!-))*)"
)
_WEB_KEY_PART = r"""["'](?:d|p|q|dp|dq|qi|k)\\*["']: ?\\*["']([\w-]{20,})"""


def _token_rule(kind: str, prefixes: str, tail: str, *, must_look_random: bool = False) -> Rule:
    literals = "|".join(map(re.escape, prefixes.split()))

    def find(text: str) -> Iterator[tuple[int, int, str]]:
        for token in re.finditer(f"(?a)(?={literals}){_STARTS_WORD}({literals})({tail})", text):
            if not _FILLER.search(token[0]) and (not must_look_random or _is_random_word(token)):
                yield token.start(), token.end(), token[1]

    return Rule(kind, rf"(?:\b|_|\\[nrt]|(?:u00|%)\w\w|\dm)(?:{literals}){tail}", find)


def _is_random_word(token: re.Match[str]) -> bool:
    """Whether this is neither a name nor a stretch of base64 that happens to start like a token."""
    is_in_base64 = token.string.endswith(("+", "/", "-", "_"), 0, token.start())
    return not is_in_base64 and looks_random(token[2]) and bool(_LONG_WORD.search(token[2]))


def _private_keys(text: str) -> Iterator[Span]:
    """Find what lies between the BEGIN and END lines, which stay. Code that only names those lines is left alone."""
    edges = list(_KEY_EDGE.finditer(text))
    if edges and edges[0][1] == "END":  # As `tail` prints it.
        before = text[: edges[0].start()]
        if tail := _TAIL_BACKWARDS.match(before[::-1]):
            yield len(before) - tail.end(), len(before)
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


RULES = [
    *(_token_rule(*token) for token in TOKENS),
    *(_token_rule(_ANY_TOKEN, prefixes, tail, must_look_random=True) for prefixes, tail in RANDOM_TOKENS.items()),
    Rule("JSON Web Token", r"eyJ[\w-]+\.", finder(f"(?a){_STARTS_WORD}{_WEB_TOKEN}")),
    Rule("API token", r"\.atlasv1\.|\dQ~|\d:AA|_mmk|[0-9a-f]-us\d", finder(f"(?a){_MARKED_INSIDE}")),
    Rule("secret", _AFTER_MASK, finder(_AFTER_MASK, lambda rest: looks_random(rest.removeprefix(MASK)))),
    Rule("private key", "PRIVATE KEY|Static key V1", _private_keys),
    Rule("private key", "LS0tLS1CRUdJTi", finder(_ENCODED_PEM, lambda pem: b"PRIVATE" in b64decode(pem[:64]))),
    Rule("private key", "Private-Lines", finder(_PUTTY_KEY)),
    Rule("private key", r"""kty\\*["']""", finder(_WEB_KEY_PART)),
]
