"""The rules by which checks are read: the built-in ones and the team's own commands."""

from typing import NamedTuple

from apps.lib import checks
from apps.lib.checks import CheckKind, TeamCommand
from apps.lib.hashing import quick_digest
from apps.lib.shell import commands_of
from apps.outcomes.models import CheckCommand


class Rules(NamedTuple):
    team: list[TeamCommand]
    version: str  # Sessions that were read under another are read again.


def current_rules() -> Rules:
    named = sorted(CheckCommand.objects.values_list("command", "kind"))
    team = [TeamCommand(each.words, CheckKind(kind)) for line, kind in named for each in commands_of(line)]
    return Rules(team, f"{checks.VERSION}.{quick_digest(named)}")
