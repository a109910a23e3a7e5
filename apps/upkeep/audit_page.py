"""The audit log's page."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.accounts.actions import in_words, subject_of
from apps.accounts.audit_log import AuditFilter, audit_log
from apps.accounts.models import AuditEntry, User
from apps.core.paging import page_of, paging_of
from apps.upkeep.audit_lines import lines_of

_AT_ONCE = {"data-submit-on-change": ""}
_DAYS = [MinValueValidator(date(1970, 1, 2)), MaxValueValidator(date(9998, 12, 31))]


class FilterForm(forms.Form):
    q = forms.CharField(
        label="Find", required=False, widget=forms.SearchInput({"placeholder": "Find by name", "aria-label": "Find"})
    )
    token_id = forms.IntegerField(
        label="Token", required=False, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput
    )

    def __init__(self, query: Any) -> None:
        super().__init__(query)
        people = User.objects.order_by(Lower("username")).values_list("username", flat=True)
        self._add_menu("actor", "Person", [("", "Anyone"), *((name, name) for name in people)])
        self._add_menu("action", "Action", [("", "Any action"), *_actions()])
        for name in ("from", "to"):
            self.fields[name] = forms.DateField(
                required=False, validators=_DAYS, widget=forms.DateInput({"type": "date"})
            )

    def _add_menu(self, name: str, label: str, choices: list[tuple[str, Any]]) -> None:
        """Add a drop-down filter. What the address asks for stays chosen, though nothing in the log has it."""
        asked = self.data.get(name, "")
        if not forms.ChoiceField(choices=choices).valid_value(asked):
            choices.append((asked, asked))
        menu = forms.Select({"aria-label": label} | _AT_ONCE, choices)
        self.fields[name] = forms.CharField(label=label, required=False, widget=menu)

    def api_filters(self) -> dict[str, Any]:
        """The filters as the API takes them. Days are the viewer's, and both count."""
        given = self.cleaned_data
        filters = {name: given[name] for name in ("q", "actor", "token_id", "action") if given[name]}
        if given["from"]:
            filters["after"] = _start_of(given["from"])
        if given["to"]:
            filters["before"] = _start_of(given["to"] + timedelta(days=1))
        return filters


@require_safe
def audit(request: SignedInRequest) -> HttpResponse:
    log = audit_log(request.user)
    form = FilterForm(request.GET)
    context: dict[str, Any] = {"form": form, "total": AuditEntry.objects.count()}
    if not form.is_valid():
        return render(request, "upkeep/audit.html", context, status=422)
    filters = form.api_filters()
    matching = AuditFilter(**filters).filter(log)
    page = page_of(matching, paging_of(request), "-pk")
    context |= {
        "lines": lines_of(page["items"], request.user),
        "next": page["next"],
        "is_filtered": bool(filters),
        "count": matching.count() if filters else context["total"],
        "api_query": urlencode(filters),
    }
    return render(request, "upkeep/audit.html", context)


def _actions() -> list[tuple[str, Any]]:
    groups: dict[str, list[tuple[str, str]]] = {}
    for action in AuditEntry.objects.order_by("action").values_list("action", flat=True).distinct():
        groups.setdefault(subject_of(action), []).append((action, in_words(action)))
    return sorted(groups.items())


def _start_of(day: date) -> str:
    return datetime.combine(day, time(), timezone.get_current_timezone()).isoformat()
