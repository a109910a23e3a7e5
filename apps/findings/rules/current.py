"""The risk rules as they stand: the built-in ones with their switches, then the team's own."""

from dataclasses import dataclass

from apps.findings.models import RiskRule
from apps.lib.errors import NotFound
from apps.lib.risks import Rule


@dataclass(frozen=True, slots=True)
class CurrentRule:
    id: str  # A built-in rule's lasting name, or the number of the team's own.
    name: str
    command: str  # For a built-in rule, only an example.
    is_on: bool
    is_built_in: bool


def current_rules() -> list[CurrentRule]:
    rows = list(RiskRule.objects.order_by("pk"))
    off = {row.name for row in rows if not row.command and not row.is_on}
    built_in = [CurrentRule(rule.value, rule.heading, rule.example, rule not in off, True) for rule in Rule]
    own = [CurrentRule(str(row.pk), row.name, row.command, row.is_on, False) for row in rows if row.command]
    return built_in + own


def rule_with(rule_id: str) -> CurrentRule:
    for rule in current_rules():
        if rule.id == rule_id:
            return rule
    raise NotFound("There is no such rule. It may just have been removed.")
