"""Credentials that give themselves away by their shape: vendors' tokens, private keys and signed addresses."""

import re
from collections.abc import Iterator

from apps.stores.secret_hints import Rule, Span

SHORTEST_TOKEN = 20

# Prefixes, and what follows them.
TOKENS = {
    "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or- sk-lf-": r"[\w-]{16,}",  # Anthropic, OpenAI, OpenRouter, Langfuse
    "sk-": r"(?=[\w-]{0,80}?(?:[A-Za-z0-9]{16}|[A-Z]))[\w-]{20,}",  # Unlike a class such as sk-fading-circle-large.
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\w{20,}",
    "glpat- glrt- gldt- glptt- gloas-": r"[\w-]{20,}(?:\.\w\w\.\w{9})?",  # GitLab
    "AKIA ASIA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    "AIza GOCSPX- ya29. hvs. hvb.": r"[\w-]{24,}",  # Google, Vault
    "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-": r"\d[\w-]{14,}",  # Slack
    "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": r"[A-Za-z0-9+/]{12,}",  # Stripe
    "tdk_ npm_ hf_ gsk_ r8_ ntn_ lin_api_ sbp_ dop_v1_ shpat_ xai- pplx- tvly-": r"[A-Za-z0-9]{24}[\w-]*",
    "lsv2_pt_ lsv2_sk_ glsa_ sntrys_ sntryu_ sb_secret_ dckr_pat_ ATATT3 AGE-SECRET-KEY-": r"[\w+/=-]{24,}",
    "pypi-": r"Ag[\w-]{30,}",
    "SG.": r"[\w-]{20,24}\.[\w-]{40,}",  # SendGrid
    "eyJ": r"[\w-]{12,2000}+\.eyJ[\w-]{8,}+\.[\w-]*",  # JSON Web Tokens
}
# A token starts a word. In raw records it may also follow an escape: \n, \u003d, %20 or a terminal colour.
_STARTS_WORD = r"(?<![A-Za-z0-9]{0})|(?<=\\[nrt]{0})|(?<=\\u00..{0})|(?<=%..{0})|(?<=[\[;]\dm{0})|(?<=[\[;]\d\dm{0})"
_FILLER = re.compile(r"[xX]{12}$|(?i:your.?(?:api.?)?(?:key|token))")

_KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{40}")
_BARE_KEY = re.compile(r"(?:\s|\\++[nr])*+[A-Za-z0-9+/=]{8}(?:[A-Za-z0-9+/=\s.]|\\++[nr/])*+")
_CUT_KEY = re.compile(r"(?s:.{0,200}?)[A-Za-z0-9+/=]{40,}+(?:(?s:.{1,24}?)[A-Za-z0-9+/=]{20,}+)*+")
LONGEST_KEY = 20_000

_WEBHOOK = re.compile(
    r"://(?:hooks\.slack\.com/services/\w+/\w+/|discord(?:app)?\.com/api/webhooks/\d+/|api\.telegram\.org/bot\d+:)"
    r"([\w-]{20,})"
)


def _token_rule(prefix: str, tail: str) -> Rule:
    literal = re.escape(prefix)
    pattern = f"{literal}(?:{_STARTS_WORD.format(literal)}){tail}"
    return lambda text: (token.span() for token in re.finditer(pattern, text, re.ASCII) if not _FILLER.search(token[0]))


TOKEN_RULES = {_token_rule(prefix, tail): [prefix] for prefixes, tail in TOKENS.items() for prefix in prefixes.split()}


def private_keys(text: str) -> Iterator[Span]:
    """What lies between the BEGIN and END lines, which stay. Code that only names those lines is left alone."""
    edges = list(_KEY_EDGE.finditer(text))
    for edge, following in zip(edges, [*edges[1:], None], strict=False):
        if edge[1] != "BEGIN":
            continue
        start, end = edge.end(), following.start() if following else len(text)
        is_closed = following and following[1] == "END" and end - start < LONGEST_KEY
        if is_closed and (
            _KEY_LINE.search(text, start, min(end, start + 300)) or _BARE_KEY.fullmatch(text, start, end)
        ):
            yield start, end
        elif cut_short := _CUT_KEY.match(text, start, end):
            yield cut_short.span()


def webhooks(text: str) -> Iterator[Span]:
    return (match.span(1) for match in _WEBHOOK.finditer(text))
