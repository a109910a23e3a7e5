"""The Risks tab of Settings."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.forms import show_refusal
from apps.findings.rules import changing
from apps.findings.rules.current import current_rules
from apps.findings.rules.forms import RiskRuleForm
from apps.lib.errors import Conflict, Invalid, NotFound

_FOLLOWS = "Stored sessions are being examined again."


@require_safe
def rules(request: SignedInRequest) -> HttpResponse:
    return _page(request, RiskRuleForm())


@require_POST
def add(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = RiskRuleForm(request.POST)
    if form.is_valid():
        try:
            rule = changing.add_rule(request.user, **form.cleaned_data)
        except (Conflict, Invalid) as refusal:
            show_refusal(form, refusal)
        else:
            messages.success(request, f"Added “{rule.name}”. {_FOLLOWS}")
            return redirect("risk_rules:rules")
    return _page(request, form, 422)


@require_POST
def switch(request: SignedInRequest, rule_id: str) -> HttpResponse:
    try:
        rule = changing.switch_rule(request.user, rule_id, is_on=request.POST.get("to") == "on")
    except NotFound as refusal:
        messages.warning(request, str(refusal))
    else:
        messages.success(request, f"“{rule.name}” is {'on' if rule.is_on else 'off'}. {_FOLLOWS}")
    return redirect("risk_rules:rules")


@require_POST
def remove(request: SignedInRequest, rule_id: str) -> HttpResponse:
    try:
        rule = changing.remove_rule(request.user, rule_id)
    except (Conflict, NotFound) as refusal:
        messages.warning(request, str(refusal))
    else:
        messages.success(request, f"Removed “{rule.name}”. {_FOLLOWS}")
    return redirect("risk_rules:rules")


def _page(request: SignedInRequest, form: RiskRuleForm, status: int = 200) -> HttpResponse:
    every = current_rules()
    own = [rule for rule in every if not rule.is_built_in]
    built_in = [rule for rule in every if rule.is_built_in]
    return render(request, "risk_rules/rules.html", {"own": own, "built_in": built_in, "form": form}, status=status)
