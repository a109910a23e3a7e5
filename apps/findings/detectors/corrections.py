"""Repeated corrections and denials: what people, rules and hooks refuse, and what people step in to ask for."""

import re
from collections.abc import Iterator

from apps.findings.detectors.asking import asked_in
from apps.findings.detectors.wording import GAP, LOOKS, commands_in, key_words, plain, project_path, tool_of
from apps.findings.examining import Detector, Reading, Sighting
from apps.findings.models import Kind
from apps.ingest.steps import StoredStep
from apps.lib.risks.options import arguments_of
from apps.lib.shell import commands_of
from apps.lib.shell.labels import name_of
from apps.lib.text import first_line
from apps.sessions.models import Body, Session
from apps.stores import records
from apps.stores.calls import Verb, verb_of
from apps.stores.records import DENIED_BY, PERSON, Status

VERSION = 1  # Raise it when the same steps give other sightings.
NEAR_STEPS = 3  # A person's reason stands at most so far behind the call that they refused.

_MEANT_TO_BE_ANSWERED = (Verb.PLAN, Verb.QUESTION)  # Saying no to these is how they are used.
# Each option with its other spellings.
_DECISIVE_OPTIONS = {
    "git push": ("--force -f --force-with-lease", "--delete -d", "--no-verify"),
    "git commit": ("--no-verify -n", "--amend"),
    "git reset": ("--hard",),
    "npm install": ("--global -g", "--force -f"),
    "rm": ("-r -R --recursive",),
}
# The agent's own words before a hook's, and the hook's command in brackets.
_HOOKS_OPENING = re.compile(
    r"(?:[^\n]{0,80}?\bhook\b[^:\n]{0,40}|Tool execution blocked):\s*(?:\[[^\n]{0,300}?\]:\s*)?", re.IGNORECASE
)
_HOOKS_CLOSING = re.compile(r"\. Command: |</\w+>")


def find(reading: Reading) -> Iterator[Sighting]:
    new = reading.session.steps.filter(correction=True, revision__gt=reading.since)
    ids = set(new.values_list("pk", flat=True))
    corrections = [step for step in reading.new_steps if step.id in ids]
    said = {step.id: body.content.text for step, body in reading.with_bodies(corrections)}
    for step in corrections:
        text = said.get(step.id, "")
        if asked := asked_in(text):
            title = f"People step in to say “{asked.words}”"
            yield Sighting(Kind.CORRECTION, f"asked {asked.key}", step, title, first_line(text))
    # A reason is typed after its refusal, which may thus have been examined already.
    wanted = {step.id for step in reading.new_steps} | {pk - back for pk in said for back in range(1, NEAR_STEPS + 1)}
    stopped = [step for step in reading.steps if step.id in wanted and _was_stopped(step)]
    for step, body in reading.with_bodies(stopped, output=True):
        following = range(step.id + 1, step.id + 1 + NEAR_STEPS)
        reason = next((said[pk] for pk in following if pk in said), "")
        yield from _refusals(step, body, reason, reading.session)


def _was_stopped(step: StoredStep) -> bool:
    if step.kind != records.Kind.CALL or not step.summary or verb_of(step.name) in _MEANT_TO_BE_ANSWERED:
        return False
    return step.status == Status.DENIED or (step.status == Status.INTERRUPTED and bool(step.command))


def _refusals(step: StoredStep, body: Body, reason: str, session: Session) -> Iterator[Sighting]:
    """Not every store says who refused, so that is in the title and not in the key."""
    by = str(body.content.facts.get(DENIED_BY, ""))
    was_refused = step.status == Status.DENIED
    detail = f"{step.summary}: “{first_line(reason)}”" if reason else step.summary
    if was_refused and by != PERSON and (message := _hooks_message(step, body.output or "")):
        key = " ".join(["hook", *key_words(message)])
        subject = next(iter(commands_in(step)), "")
        title = f"A hook refuses {f'`{subject}`' if subject else tool_of(step)}: “{plain(message)}”"
        yield Sighting(Kind.CORRECTION, key, step, title, detail, was_refused=True)
        return
    for subject in _subjects(step, session, by_person=by in ("", PERSON)):
        title = _title(subject, by, was_refused=was_refused)
        yield Sighting(Kind.CORRECTION, f"refused {subject}", step, title, detail, was_refused=was_refused)


def _hooks_message(step: StoredStep, output: str) -> str:
    """Return what a hook said in refusing a call, without the call itself."""
    opening = _HOOKS_OPENING.match(output)
    if not opening:
        return ""
    message = _HOOKS_CLOSING.split(first_line(output[opening.end() :]))[0]
    if step.summary != step.command:
        message = message.replace(step.summary, step.command or GAP)
    return message if len(key_words(message)) > 1 and message != "No stderr output" else ""


def _subjects(step: StoredStep, session: Session, *, by_person: bool) -> list[str]:
    """Say what was refused. A person who stops an edit or a look objects to its target, if to anything in it."""
    verb = verb_of(step.name)
    if commands := commands_in(step):
        if by_person and LOOKS.fullmatch(step.command):
            return _look(step, session)
        return [f"`{_with_decisive_option(command, step.summary)}`" for command in commands]
    if verb in (Verb.EDIT, Verb.READ):
        path = project_path(step.summary.partition(", ")[0], session)
        doing = "edits to" if verb is Verb.EDIT else "reads of"
        return [f"{doing} `{path}`" if path else f"{doing} files outside the project"]
    if by_person and verb in (Verb.SEARCH, Verb.SHELL, Verb.TODO):
        return []
    return [tool_of(step)]


def _with_decisive_option(name: str, line: str) -> str:
    """Add the option that makes another act of a command. Who refuses `git push --force` may allow `git push`."""
    for command in commands_of(line):
        if name_of(command) != name:
            continue
        options = arguments_of(command.words[1:], ("-m",))
        for spellings in _DECISIVE_OPTIONS.get(name, ()):
            if options.has(*spellings.split()):
                return f"{name} {spellings.split()[0]}"
    return name


def _look(step: StoredStep, session: Session) -> list[str]:
    if not step.summary.startswith(step.command):
        return []
    words = step.summary.removeprefix(step.command).split()
    operand = next((word for word in words if not word.startswith("-")), "")
    path = project_path(operand.strip("'\""), session) if operand else ""
    return [f"`{step.command} {path}`"] if path else []


def _title(subject: str, by: str, *, was_refused: bool) -> str:
    if not was_refused:
        return f"People interrupt {subject}"
    if by == PERSON:
        return f"People refuse {subject}"
    if by:
        return f"{by.capitalize()} refuses {subject}"
    return f"Agents do not get permission for {subject}"


DETECTOR = Detector("corrections", lambda: str(VERSION), find)
