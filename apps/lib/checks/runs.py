"""A line's commands, each with what it checks."""

from collections.abc import Sequence
from typing import NamedTuple

from apps.lib.checks.commands import Purpose, TeamCommand, purpose_of
from apps.lib.checks.containers import command_in_container
from apps.lib.shell import Command
from apps.lib.shell.flow import Link, flow_of
from apps.lib.shell.wrappers import script_of

MAX_COMMANDS = 100  # Of one line. Later ones are not read.

_ALSO_RUN_TASKS = (("pdm", "run"), ("pipenv", "run"))  # Besides programs, so the shell reader takes them for wrappers.


class Run(NamedTuple):
    """A command of a line, with what it checks if it is a check."""

    link: Link
    purpose: Purpose | None


def runs_of(line: str, team: Sequence[TeamCommand] = ()) -> list[Run]:
    """List a line's commands, or nothing if none of them can be a check."""
    links: list[Link] = []
    for link in flow_of(line)[:MAX_COMMANDS]:
        is_named = any(each.matches(link.command.words) for each in team)
        links += [link] if is_named else _links_inside(link, links)
    runs = [Run(link, _purpose(link.command, team)) for link in links[:MAX_COMMANDS]]
    return runs if any(run.purpose for run in runs) else []


def _purpose(command: Command, team: Sequence[TeamCommand]) -> Purpose | None:
    purpose = purpose_of(command.words, team)
    wrapper = command.prefix[-2:]
    if not purpose and wrapper in _ALSO_RUN_TASKS:
        return purpose_of(wrapper + command.words)
    return purpose


def _links_inside(outer: Link, earlier: Sequence[Link]) -> list[Link]:
    """Return the commands of the script that a shell in a container is given, or else the command itself."""
    words = command_in_container(outer.command.words)
    script = script_of(words) if words else None
    if not script:
        return [outer]
    unused_chain = min((link.chain for link in earlier), default=0) - 1  # The line's own count upwards.
    links = flow_of(script)
    for link in links:
        link.command = link.command._replace(prefix=outer.command.prefix + link.command.prefix)
        link.chain = outer.chain if link.decides else min(unused_chain, -1) - link.chain
        link.gates &= outer.gates
        link.decides &= outer.decides
        link.filters += outer.filters
        link.is_diverted |= outer.is_diverted
        link.is_detached |= outer.is_detached
        link.is_fallback |= outer.is_fallback
        link.is_repeated |= outer.is_repeated
    return links
