"""Plain management tables. They only list: every change goes through the function that audits it."""

from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from apps.accounts.actions import in_words
from apps.accounts.audit_log import audit_log, with_sessions
from apps.accounts.credentials import revoke_token, with_offspring
from apps.accounts.models import ApiToken, AuditEntry, User
from apps.core.templatetags.formats import when
from apps.stores.text import first_line

admin.site.site_header = admin.site.site_title = "Tracedesk"
admin.site.index_title = "Management tables"
admin.site.empty_value_display = "–"
admin.site.enable_nav_sidebar = False
# Roles are the only permissions, and nobody signs in by email. Importing their admins is what registers these two.
for module, model in (("django.contrib.auth.admin", Group), ("allauth.account.admin", EmailAddress)):
    import_module(module)
    admin.site.unregister(model)

if TYPE_CHECKING:
    _ModelAdmin = admin.ModelAdmin[Any]
else:
    _ModelAdmin = admin.ModelAdmin


class ListOnly(_ModelAdmin):
    list_display_links = None
    show_facets = admin.ShowFacets.NEVER

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if (url.name or "").endswith("_changelist")]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        """Django would filter by any column named in the URL, which spells out a hidden one letter by letter."""
        offered = [each[0] if isinstance(each, tuple) else each for each in self.list_filter]
        return lookup.split("__")[0] in offered and super().lookup_allowed(lookup, value, request)


class ActionFilter(admin.AllValuesFieldListFilter):
    def choices(self, changelist: Any) -> Iterator[Any]:
        for choice in super().choices(changelist):
            yield {**choice, "display": in_words(str(choice["display"]))}


@admin.register(AuditEntry)
class AuditEntryAdmin(ListOnly):
    list_display = ["time", "who", "did", "what", "details"]
    list_filter = ["at", "actor", ("action", ActionFilter)]
    search_fields = ["shown_target", "session_title", "action", "actor__username"]
    ordering = ["-pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        return with_sessions(audit_log(cast(User, request.user)))

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        names = {"q": "q", "action": "action", "at__gte": "after", "at__lt": "before"}
        query = {name: request.GET[own] for own, name in names.items() if own in request.GET}
        actor_id = request.GET.get("actor__id__exact", "")[:18]
        if actor_id.isdecimal() and (actor := User.objects.filter(pk=int(actor_id)).first()):
            query["actor"] = actor.username
        return super().changelist_view(request, {"title": "Audit log", "api_query": f"?{urlencode(query)}"})

    @admin.display(ordering="at")
    def time(self, entry: AuditEntry) -> str:
        return when(entry.at, "j M Y, H:i:s")

    @admin.display(ordering="actor__username")
    def who(self, entry: AuditEntry) -> str:
        return str(entry.actor or "a command or rule")

    @admin.display(ordering="action", description="Action")
    def did(self, entry: AuditEntry) -> str:
        return format_html('<span title="{}">{}</span>', entry.action, in_words(entry.action))

    def what(self, entry: Any) -> str:
        if entry.session_id:
            url = reverse("sessions:transcript", args=[entry.session_id])
            title = first_line(entry.session_title, 90) or entry.shown_target
            return format_html('<a href="{}" title="{}">{}</a>', url, entry.shown_target, title)
        return "In a source that you cannot read" if entry.shown_target is None else str(entry.shown_target)

    def details(self, entry: Any) -> str:
        details = {key: value for key, value in (entry.shown_detail or {}).items() if key != "write"}  # A row's id.
        return " · ".join(f"{key.replace('_', ' ')}: {_said(value)}" for key, value in details.items())


def _said(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return {"True": "yes", "False": "no", "None": "none"}.get(str(value), str(value))


@admin.register(ApiToken)
class ApiTokenAdmin(ListOnly):
    list_display = ["token", "user", "made_with", "made", "last_used", "revoked"]
    list_filter = ["user"]
    list_select_related = ["user", "made_with"]
    search_fields = ["prefix", "label"]
    actions = ["revoke"]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Everyone's API tokens"})

    @admin.display(ordering="label")
    def token(self, token: ApiToken) -> str:
        return f"{token.label} ({token.prefix}…)" if token.label else str(token)

    @admin.display(ordering="created_at")
    def made(self, token: ApiToken) -> str:
        return when(token.created_at)

    @admin.display(ordering="last_used_at")
    def last_used(self, token: ApiToken) -> str:
        return when(token.last_used_at)

    @admin.display(ordering="revoked_at")
    def revoked(self, token: ApiToken) -> str:
        return when(token.revoked_at)

    @admin.action(description="Revoke, with the tokens made with them")
    def revoke(self, request: HttpRequest, tokens: QuerySet[ApiToken]) -> None:
        for token in chain.from_iterable(map(with_offspring, tokens)):
            revoke_token(token, by=cast(User, request.user))
