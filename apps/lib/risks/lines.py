"""Going through a command line, and keeping track of the folder that each command runs in."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from apps.lib.risks import cloud, databases, downloads, files, git, permissions
from apps.lib.risks.places import Place
from apps.lib.risks.redirects import Surroundings, surroundings_of
from apps.lib.risks.rules import Rule
from apps.lib.shell import Command, commands_of
from apps.lib.shell.wrappers import program_of

_CONTAINER_TOOLS = ("docker", "docker-compose", "podman", "kubectl")
_RUN_IN_CONTAINERS = databases.CLIENTS | {"dropdb", "redis-cli", "mongosh"}
MAX_PIPELINE = 8  # How far back a pipe is followed.


class Risk(NamedTuple):
    rule: Rule
    evidence: str  # The part of the line that did it.


def risks_of(line: str, place: Place) -> list[Risk]:
    """List what is risky in a line, with the first evidence for each rule."""
    firsts: dict[Rule, Risk] = {}
    for risk in _all_risks(line, place):
        firsts.setdefault(risk.rule, risk)
    return list(firsts.values())


def spelled(command: Command) -> str:
    return " ".join((*command.prefix, *command.words))


def _all_risks(line: str, place: Place) -> Iterator[Risk]:
    around = surroundings_of(line)
    start = place
    pipeline: list[Command] = []
    commands = commands_of(line)
    for written in commands:
        command = written._replace(words=tuple(map(around.expanded, written.words)))
        if not command.is_piped and not command.is_substituted:
            pipeline = []
        piped_from = pipeline if command.is_piped else []
        if command.program in ("cd", "pushd"):
            place = place.moved_to(command.words[-1] if len(command.words) > 1 else "~")
        elif command.program == "popd":
            place = start
        for rule in _rules_broken(command, piped_from, place):
            yield Risk(rule, " | ".join(map(spelled, [*piped_from, written])))
        pipeline = [*pipeline[-MAX_PIPELINE:], written]
    yield from _in_surroundings(around, place)
    yield from _printed_tokens(commands, around)


def _rules_broken(command: Command, piped_from: Sequence[Command], place: Place) -> Iterator[Rule]:
    yield from git.git_risks(command, place)
    yield from files.file_risks(command, place)
    if downloads.runs_download(command, piped_from):
        yield Rule.PIPED_DOWNLOAD
    if _destroys_data(_in_container(command), piped_from, place):
        yield Rule.DESTRUCTIVE_SQL
    if cloud.destroys_infrastructure(command):
        yield Rule.DESTRUCTIVE_CLOUD
    if permissions.switches_permissions_off(command):
        yield Rule.PERMISSIONS_OFF


def _destroys_data(command: Command, piped_from: Sequence[Command], place: Place) -> bool:
    if databases.destroys_data(command, place):
        return True
    echoed = [each.words[-1] for each in piped_from if each.program in ("echo", "printf")]
    return databases.is_client(command, place) and any(map(databases.is_destructive_sql, echoed))


def _in_container(command: Command) -> Command:
    """Return the database client that `docker exec` or the like runs, or else the command itself."""
    if command.program in _CONTAINER_TOOLS and "exec" in command.words:
        clients = [at for at, word in enumerate(command.words) if program_of(word) in _RUN_IN_CONTAINERS]
        if clients:
            return Command(command.words[clients[-1] :])
    return command


def _printed_tokens(commands: Sequence[Command], around: Surroundings) -> Iterator[Risk]:
    """A token that goes to a pipe, a variable or a file does not reach the transcript."""
    if around.keeps_output:
        return
    for command, following in zip_longest(commands, commands[1:]):
        if files.prints_a_token(command) and not (following and following.is_piped):
            yield Risk(Rule.CREDENTIAL_FILE, spelled(command))


def _in_surroundings(around: Surroundings, place: Place) -> Iterator[Risk]:
    for word in around.written:
        # A relative path would need the folder at that point of the line.
        if word.startswith(("/", "~", "$HOME", "${HOME}")) and place.is_outside(place.path_of(word)):
            yield Risk(Rule.EDIT_OUTSIDE, f"> {word}")
    for reader, text in around.documents:
        if databases.is_client(_in_container(reader), place) and databases.is_destructive_sql(text):
            yield Risk(Rule.DESTRUCTIVE_SQL, f"{spelled(reader)} << {text}")
