from typing import Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of_list
from apps.findings.rules import changing
from apps.findings.rules.current import current_rules

router = Router(tags=["Findings"])


class RiskRuleIn(Schema):
    name: str = Field(description="The title of its finding.")
    command: str = Field(description="What `command:` takes in a search, such as `deploy.sh prod`.")


class RiskRuleSwitch(Schema):
    is_on: bool


class RiskRuleOut(Schema):
    id: str
    name: str
    command: str = Field(description="For a built-in rule, only an example.")
    is_on: bool
    is_built_in: bool


@router.get("/risk-rules", response=Page[RiskRuleOut])
def list_risk_rules(request: SignedInRequest, paging: Query[Paging]) -> Any:
    """The built-in rules for risky actions, then the team's own."""
    return page_of_list(current_rules(), paging)


@router.post("/risk-rules", response={201: RiskRuleOut})
def add_risk_rule(request: SignedInRequest, body: RiskRuleIn) -> Any:
    """For admins. Stored sessions follow in the background; `POST /sync` waits for that."""
    return Status(201, changing.add_rule(request.user, body.name, body.command))


@router.patch("/risk-rules/{rule_id}", response=RiskRuleOut)
def switch_risk_rule(request: SignedInRequest, rule_id: str, body: RiskRuleSwitch) -> Any:
    """For admins. A rule that is off has no occurrences."""
    return changing.switch_rule(request.user, rule_id, is_on=body.is_on)


@router.delete("/risk-rules/{rule_id}", response={204: None})
def remove_risk_rule(request: SignedInRequest, rule_id: str) -> Any:
    """For admins, and only for the team's own rules."""
    changing.remove_rule(request.user, rule_id)
    return Status(204, None)
