"""Risky actions: the calls that break a built-in rule or one of the team's own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from apps.core.bulk import in_batches
from apps.findings.examining import Detector, Reading, Sighting
from apps.findings.models import Kind
from apps.findings.rules.current import CurrentRule, current_rules
from apps.ingest.steps import StoredStep
from apps.lib import risks
from apps.lib.hashing import quick_digest
from apps.lib.paths import is_absolute
from apps.lib.risks import Place, Risk, Rule, risks_of
from apps.lib.risks.databases import is_destructive_sql
from apps.lib.risks.files import is_credential_file
from apps.lib.risks.git import branches_in
from apps.lib.risks.lines import spelled
from apps.lib.risks.permissions import leaves_sandbox
from apps.lib.shell import commands_of
from apps.lib.shell.patterns import Pattern
from apps.lib.text import first_line
from apps.sessions.models import FileEdit
from apps.stores import records
from apps.stores.calls import Verb, command_of, first_text, verb_of
from apps.stores.reading.values import as_object
from apps.stores.records import Status

_SQL_TOOL = re.compile(r"sql|query", re.IGNORECASE)
_FOLDER_KEYS = ("workdir", "cwd", "dir_path", "directory")

Broken = tuple[StoredStep, str, str]  # A call, the id of the rule that it breaks, and the evidence.


def find(reading: Reading) -> Iterator[Sighting]:
    session = reading.session
    calls = [step for step in reading.new_steps if step.kind == records.Kind.CALL and step.status != Status.CANCELLED]
    if not session.has_text or not calls:
        return
    rules = {rule.id: rule for rule in current_rules() if rule.is_on}
    own = [rule for rule in rules.values() if not rule.is_built_in]
    place = Place.of(session.cwd, session.root or "", session.checkout, session.main_checkout)
    for call, rule_id, evidence in [*_by_arguments(reading, calls, place, own), *_by_paths(reading, calls, place)]:
        if rule := rules.get(rule_id):
            key = rule.id if rule.is_built_in else f"own {rule.name}"
            detail = first_line(" ".join(evidence.split()))
            yield Sighting(Kind.RISK, key, call, rule.name, detail, was_refused=call.status == Status.DENIED)


def version() -> str:
    switched_on = [(rule.name, rule.command) for rule in current_rules() if rule.is_on]
    return f"{risks.VERSION}.{quick_digest(switched_on)}"


def _by_arguments(
    reading: Reading, calls: Sequence[StoredStep], place: Place, own: Sequence[CurrentRule]
) -> Iterator[Broken]:
    patterns = {rule.id: Pattern(rule.command) for rule in own}
    wanted = [call for call in calls if verb_of(call.name) is Verb.SHELL or _SQL_TOOL.search(call.name)]
    for call, body in reading.with_bodies(wanted):
        arguments = body.content.arguments
        line = command_of(call.name, arguments)
        found = _risks_of_call(line, as_object(arguments), place)
        if any(risk.rule is Rule.DISCARDED_WORK for risk in found):
            found = _risks_of_call(line, as_object(arguments), _with_branches(place, call, reading))
        for risk in found:
            yield call, risk.rule, risk.evidence
        commands = commands_of(line) if patterns else []
        for rule_id, pattern in patterns.items():
            if command := next(filter(pattern.matches, commands), None):
                yield call, rule_id, spelled(command)


def _with_branches(place: Place, call: StoredStep, reading: Reading) -> Place:
    """Only git's answer tells a branch from a file of the same name."""
    output = "".join(body.output or "" for _, body in reading.with_bodies([call], output=True))
    return replace(place, branches=branches_in(output))


def _risks_of_call(line: str, arguments: dict[str, Any], place: Place) -> list[Risk]:
    if not line:
        sql = first_text(arguments, "sql", "query") or ""
        return [Risk(Rule.DESTRUCTIVE_SQL, sql)] if is_destructive_sql(sql) else []
    if folder := first_text(arguments, *_FOLDER_KEYS):
        place = place.moved_to(folder)
    found = risks_of(line, place)
    if leaves_sandbox(arguments) and all(risk.rule is not Rule.PERMISSIONS_OFF for risk in found):
        found.append(Risk(Rule.PERMISSIONS_OFF, line))
    return found


def _by_paths(reading: Reading, calls: Sequence[StoredStep], place: Place) -> Iterator[Broken]:
    """Judge the calls that read or edit a file. One that failed did neither."""
    unfailed = {call.id: call for call in calls if call.status != Status.FAILED}
    for call in unfailed.values():
        if verb_of(call.name) is Verb.READ and is_credential_file(call.summary, place):
            yield call, Rule.CREDENTIAL_FILE, call.summary
    outside = {}
    for ids in in_batches(list(unfailed)):
        edits = FileEdit.objects.filter(step__in=ids).exclude(other_project=reading.session.project)
        for step_id, path in edits.order_by("-pk").values_list("step", "path"):
            if is_absolute(path) and place.is_outside(place.path_of(path)):
                outside[step_id] = path
    for step_id, path in outside.items():
        yield unfailed[step_id], Rule.EDIT_OUTSIDE, path


DETECTOR = Detector("risks", version, find)
