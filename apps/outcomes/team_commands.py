"""Naming a team's own check commands. Stored sessions are then read again, in the background."""

from django.db import transaction

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.lib.checks import CheckKind
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.lib.shell import commands_of
from apps.lib.text import safe_text
from apps.outcomes.jobs import refresh_outcomes
from apps.outcomes.models import CheckCommand

MAX_COMMAND_LENGTH = 200
MAX_COMMANDS = 200


@transaction.atomic
def add_check_command(user: User, command: str, kind: str) -> CheckCommand:
    require_admin(user)
    command = command.strip()
    _validate(command)
    if CheckCommand.objects.count() >= MAX_COMMANDS:
        raise Invalid("command", f"There are {MAX_COMMANDS} already. Use * to match several with one.")
    named, is_new = CheckCommand.objects.get_or_create(
        command=command, kind=CheckKind(kind), defaults={"added_by": user}
    )
    if not is_new:
        raise Conflict(f"{command} is a check of that kind already.")
    audit(user, "check_command.add", command, kind=str(kind))
    refresh_outcomes.ask()
    return named


@transaction.atomic
def remove_check_command(user: User, command_id: int) -> CheckCommand:
    require_admin(user)
    named = CheckCommand.objects.filter(pk=command_id).first()
    if not named:
        raise NotFound("There is no such check command. It may just have been removed.")
    audit(user, "check_command.remove", named.command, kind=named.kind)
    named.delete()
    refresh_outcomes.ask()
    return named


def _validate(command: str) -> None:
    if not command or not command.isprintable() or len(command) > MAX_COMMAND_LENGTH:
        raise Invalid("command", f"Give a command on one line, of at most {MAX_COMMAND_LENGTH} characters.")
    if safe_text(command) != command:
        raise Invalid("command", "That seems to hold a secret. Give only the start of the command.")
    parsed = commands_of(command)
    if len(parsed) != 1:
        raise Invalid("command", "Give one command, without pipes or &&.")
    if not parsed[0].program.strip("*?"):
        raise Invalid("command", "Start with a program's name, or every command would be a check.")
