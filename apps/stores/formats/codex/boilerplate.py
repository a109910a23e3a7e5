"""The set phrases of Codex itself, which say little about the work."""

import re

PLAN_PREAMBLES = ("PLEASE IMPLEMENT THIS PLAN:", "A previous agent produced the plan below")

_REVIEW_OF_BRANCH = re.compile(r"Review the code changes against the base branch '([^']+)'\.")
_REVIEW_OF_COMMIT = re.compile(r'Review the code changes introduced by commit (\w{7})\w*(?: \("(.*)"\))?\.')
_REVIEW_OF_UNCOMMITTED = "Review the current code changes (staged, unstaged, and untracked files)"


def reworded(heading: str, branch: str) -> str:
    """Say what was reviewed, where the heading is one of the tasks that Codex gives every review."""
    if found := _REVIEW_OF_BRANCH.match(heading):
        return f"Review {branch or 'the changes'} against {found[1]}"
    if found := _REVIEW_OF_COMMIT.match(heading):
        return f"Review commit {found[1]}: {found[2] or ''}".removesuffix(": ")
    if heading.startswith(_REVIEW_OF_UNCOMMITTED):
        return f"Review uncommitted changes on {branch}".removesuffix(" on ")
    return heading
