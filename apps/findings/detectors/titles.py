"""The titles that quote a cause, and the one title for occurrences whose own titles differ."""

import re
from collections import Counter

from apps.findings.detectors.wording import GAP, sentence

CODE_SUBJECT = "Agents' code"
CODE_ERROR_OPENING = f"{CODE_SUBJECT} fails with"

_QUOTING = re.compile(r"(?P<subject>.+?) fails with “(?P<cause>.+)”")


def quoting(subject: str, cause: str) -> str:
    return sentence(f"{subject} fails with “{cause}”")


def shared_title(uses: Counter[str]) -> str:
    """Return the commonest title, without the program or the words of its cause that the others do not share."""
    commonest = min(uses, key=lambda title: (-uses[title], title))
    first = _QUOTING.fullmatch(commonest)
    if not first:
        return commonest
    quotes = [found for found in map(_QUOTING.fullmatch, uses) if found]
    cause = _shared_words(first["cause"], [quote["cause"] for quote in quotes])
    subjects = {quote["subject"] for quote in quotes} - {CODE_SUBJECT}
    if first["subject"] == CODE_SUBJECT or len(subjects) == 1:
        return quoting(first["subject"], cause)
    programs = {subject.strip("`").split()[0] for subject in subjects}
    if len(programs) == 1:
        return quoting(f"`{programs.pop()}`", cause)
    return f"Several commands fail with “{cause}”"


def _shared_words(cause: str, others: list[str]) -> str:
    """Put a gap for each word that another cause has differently. One of another length cannot be lined up."""
    words = cause.split()
    for other in map(str.split, others):
        if len(other) == len(words):
            words = [ours if ours == theirs else GAP for ours, theirs in zip(words, other, strict=True)]
    shared = re.sub(rf"{GAP}(?: {GAP})+", GAP, " ".join(words))
    return cause if shared == GAP else shared
