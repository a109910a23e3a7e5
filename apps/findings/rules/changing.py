"""Adding, switching and removing risk rules. Stored sessions are then examined again, in the background."""

from django.db import transaction

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.findings.examining import examine_sessions
from apps.findings.models import RiskRule
from apps.findings.rules.current import CurrentRule, current_rules, rule_with
from apps.lib.errors import Conflict, Invalid
from apps.lib.shell import commands_of
from apps.lib.text import safe_text

MAX_LENGTH = 200
MAX_RULES = 200


@transaction.atomic
def add_rule(user: User, name: str, command: str) -> CurrentRule:
    require_admin(user)
    name = _one_line("name", name)
    command = _one_line("command", command)
    _validate_command(command)
    rules = current_rules()
    if any(name.casefold() in (rule.id, rule.name.casefold()) for rule in rules):
        raise Conflict(f"There is a rule named {name} already.")
    if len(rules) >= MAX_RULES:
        raise Invalid("command", f"There are {MAX_RULES} rules already. Use * to match several commands with one.")
    row = RiskRule.objects.create(name=name, command=command)
    audit(user, "risk_rule.add", name, command=command)
    examine_sessions.ask()
    return rule_with(str(row.pk))


@transaction.atomic
def switch_rule(user: User, rule_id: str, *, is_on: bool) -> CurrentRule:
    require_admin(user)
    rule = rule_with(rule_id)
    if rule.is_on == is_on:
        return rule
    RiskRule.objects.update_or_create(name=rule.id if rule.is_built_in else rule.name, defaults={"is_on": is_on})
    audit(user, "risk_rule.switch_on" if is_on else "risk_rule.switch_off", rule.name)
    examine_sessions.ask()
    return rule_with(rule_id)


@transaction.atomic
def remove_rule(user: User, rule_id: str) -> CurrentRule:
    require_admin(user)
    rule = rule_with(rule_id)
    if rule.is_built_in:
        raise Conflict("A built-in rule cannot be removed. Switch it off instead.")
    RiskRule.objects.filter(pk=rule.id).delete()
    audit(user, "risk_rule.remove", rule.name, command=rule.command)
    examine_sessions.ask()
    return rule


def _one_line(field: str, text: str) -> str:
    text = text.strip()
    if not text or not text.isprintable() or len(text) > MAX_LENGTH:
        raise Invalid(field, f"Give a {field} on one line, of at most {MAX_LENGTH} characters.")
    if safe_text(text) != text:
        raise Invalid(field, "That seems to hold a secret. Leave it out.")
    return text


def _validate_command(command: str) -> None:
    parsed = commands_of(command)
    if len(parsed) != 1:
        raise Invalid("command", "Give one command, without pipes or &&.")
    if not command.strip("* "):
        raise Invalid("command", "Name a program or an argument, or every command would be a risk.")
