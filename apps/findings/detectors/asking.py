"""Reducing what a person said in a correction to what they asked for, so that two wordings of it are one.

An instruction in English is known by its verb and its object: "please add a test" and "write tests for this" are both
`add test`. Any other short remark, in any language, is known by the set of its words.
"""

import re
from typing import NamedTuple

from apps.findings.detectors.wording import GAP, plain

READ_CHARACTERS = 400  # The rest is more likely pasted than typed.
FEWEST_WORDS = 2
MOST_WORDS = 14

_CLAUSE_END = re.compile(r"[.!?,;:]+(?:\s|$)|\s[-–—]+\s|\n")
_WORD = re.compile(r"[^\W\d][\w'+-]*")
_LEAD_IN = re.compile(
    r"""please|pls|oh|ok|okay|no|nope|and|but|so|also|just|actually|maybe|wait|hey|now|then|first|always|again|only
    | let's|lets|can|could|would|should|must|you|we|i|need|needs|have|to|remember|make|sure|do|said|told""",
    re.VERBOSE,
)
_NEGATION = re.compile(r"don't|dont|not|never|stop|avoid|shouldn't|mustn't")
_FILLER = re.compile(
    rf"""{_LEAD_IN.pattern}|a|an|the|this|that|these|those|it|its|it's|them|they|there|here|my|our|your|me|us|is|are|was
    | be|of|for|from|in|into|on|onto|at|with|as|up|out|off|or|if|any|some|all|more|new|too|well|yet|thanks|yes|yeah
    | anything|everything|something|what|why|how|when|where|which|did|does|sorry|one|instead|before|after|image""",
    re.VERBOSE,
)
_VERB = re.compile(
    r"""add|use|run|rebase|merge|commit|push|pull|amend|edit|touch|change|remove|keep|skip|mock|update|install|format
    | ask|read|put|rename|stash|squash|log|follow|open|check|test|branch|revert|move|include|deploy|sign""",
    re.VERBOSE,
)
_SAME_VERB = {"write": "add", "create": "add", "prefer": "use", "delete": "remove", "modify": "edit", "touch": "edit"}
_GOING_ON = re.compile(r"continue|go|ahead|keep|going|try|carry|proceed|mind|never|hang|hold|sec|discuss|talk|about")


class Asked(NamedTuple):
    key: str
    words: str  # As they were said, without paths and numbers.


def asked_in(text: str) -> Asked | None:
    """Return the first instruction in what a person said, else the remark as a whole if it is short."""
    opening = text[:READ_CHARACTERS].partition("```")[0].replace("’", "'")
    for clause in _CLAUSE_END.split(opening):
        if key := _instruction(_words(clause)):
            return Asked(key, plain(clause))
    words = {word for word in _words(opening) if not _FILLER.fullmatch(word) and not _GOING_ON.fullmatch(word)}
    if len(text) > READ_CHARACTERS or not FEWEST_WORDS <= len(words) <= MOST_WORDS:
        return None
    return Asked(" ".join(sorted(map(_stem, words))), plain(opening))


def _instruction(words: list[str]) -> str:
    """Return the verb and object that a clause starts with. After "don't", any word is a verb."""
    is_negated = False
    for place, word in enumerate(words):
        if _NEGATION.fullmatch(word):
            is_negated = True
        elif not _LEAD_IN.fullmatch(word):
            verb = _SAME_VERB.get(word, word)
            objects = [each for each in words[place + 1 :] if not _FILLER.fullmatch(each)]
            if not objects or _GOING_ON.fullmatch(objects[0]) or _FILLER.fullmatch(verb):
                return ""
            if is_negated:
                return f"not {_stem(verb)} {_stem(objects[0])}"
            return f"{verb} {_stem(objects[0])}" if _VERB.fullmatch(verb) else ""
    return ""


def _words(text: str) -> list[str]:
    kept = " ".join(plain(word) for word in text.split())
    return _WORD.findall(kept.replace(GAP, " ").casefold())


def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 2:
            return word.removesuffix(ending)
    return word
