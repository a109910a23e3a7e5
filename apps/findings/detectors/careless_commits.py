"""Commits of edits whose checks were failing, or had not run since."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apps.findings.examining import Reading, Sighting
from apps.findings.models import Kind
from apps.ingest.steps import StoredStep
from apps.lib.paths import is_absolute
from apps.lib.shell.labels import JOINER
from apps.outcomes.family import Order, edits_of, family_of, order_in
from apps.outcomes.reading import current_checks
from apps.outcomes.wording import KIND_WORDS
from apps.repositories.printed import Made, shipped_by
from apps.sessions.models import Session
from apps.stores.calls import command_of
from apps.stores.records import Status
from apps.usage.totals import lineage_of

FAILING = "Commits are made while a check is failing"
UNCHECKED = "Commits are made with no check run after the last edit"

_NOT_CODE = re.compile(
    r"\.(?:mdx?|txt|rst|adoc|svg|toml|ya?ml|\w*ignore)$|(?:^|/)(?:LICENSE|CODEOWNERS|docs/|\.[\w-]+/)"
)
_HOOKS_RAN = re.compile(r"\.{3}Passed$|husky|lefthook|lint-staged", re.MULTILINE | re.IGNORECASE)

Moment = tuple[int, int]  # Orders the steps of a session and its subagents.


class _Checked(NamedTuple):
    moment: Moment
    kind: str
    passed: bool | None


class _Commit(NamedTuple):
    call: StoredStep
    made: Made
    has_run_hooks: bool


def careless_commits(reading: Reading) -> Iterator[Sighting]:
    commits = list(_new_commits(reading))
    if not commits:
        return
    family = family_of(Session.objects.get(pk=lineage_of(reading.session.pk)[-1]))
    order = order_in(family)
    edits = _code_edits(family, order)
    checks = _checks(family, order)
    committing = [order(step.id, step.at_ms) for step in reading.steps if _has_committed(step)]
    for call, made, has_run_hooks in commits:
        now = order(call.id, call.at_ms)
        previous = max((moment for moment in committing if moment < now), default=(0, 0))
        last_edit = max((moment for moment in edits if previous < moment < now), default=None)
        if last_edit is None:
            continue
        verdicts = {check.kind: check.passed for check in checks if last_edit < check.moment <= now}
        failing = [KIND_WORDS[kind] for kind, passed in verdicts.items() if passed is False]
        commit = f"{made.sha[:7]} {made.subject}".strip()
        if failing:
            yield Sighting(Kind.WASTE, "commit failing", call, FAILING, f"{' and '.join(failing)} failed: {commit}")
        elif not verdicts and not has_run_hooks:
            yield Sighting(Kind.WASTE, "commit unchecked", call, UNCHECKED, commit)


def _new_commits(reading: Reading) -> Iterator[_Commit]:
    """Read the commits from the calls themselves, since the job that stores them may not have run yet."""
    calls = [step for step in reading.new_steps if _may_commit(step)]
    for call, body in reading.with_bodies(calls, output=True):
        line = command_of(call.name, body.content.arguments)
        output = body.output or ""
        shipped = shipped_by(line, output, failed=call.status == Status.FAILED, cwd=reading.session.cwd)
        if shipped.commits and not shipped.is_doubtful:
            yield _Commit(call, shipped.commits[0], bool(_HOOKS_RAN.search(output)))


def _may_commit(step: StoredStep) -> bool:
    has_run = step.status in (Status.OK, Status.FAILED, Status.UNKNOWN)
    return has_run and ("commit" in step.command or step.command.endswith("…"))


def _has_committed(step: StoredStep) -> bool:
    return step.status in (Status.OK, Status.UNKNOWN) and "git commit" in step.command.split(JOINER)


def _code_edits(family: Sequence[Session], order: Order) -> list[Moment]:
    edits = edits_of(family).values_list("step", "step__at_ms", "path")
    return [order(step_id, at_ms) for step_id, at_ms, path in edits if _is_code(path)]


def _is_code(path: str) -> bool:
    return not is_absolute(path) and not _NOT_CODE.search(path)


def _checks(family: Sequence[Session], order: Order) -> list[_Checked]:
    checks = current_checks(family)
    found = [_Checked(order(check.step_id, check.step.at_ms), check.kind, check.passed) for check in checks]
    return sorted(found, key=lambda check: (check.moment, check.kind))
