"""The words for checks and their verdicts."""

from apps.lib.checks import CheckKind
from apps.sessions.briefs import Verdict

EDITED_AFTER_CHECK = "edited after the last check"
EDITED_AFTER_TESTS = "edited after the last tests"
UNCHECKED = "no check seen"

KIND_WORDS: dict[str, str] = {
    CheckKind.TEST: "tests",
    CheckKind.LINT: "lint",
    CheckKind.TYPES: "types",
    CheckKind.BUILD: "build",
}
VERDICTS: dict[bool | None, Verdict] = {True: "passed", False: "failed", None: "unknown"}


def check_words(kind: str, passed: bool | None) -> str:
    """Such as "tests passed" or "lint result unknown"."""
    verdict = "result unknown" if passed is None else VERDICTS[passed]
    subject = "test" if passed is None and kind == CheckKind.TEST else KIND_WORDS[kind]
    return f"{subject} {verdict}"
