"""Plain management tables. They only list: every change goes through the function that audits it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from apps.accounts.credentials import revoke_with_offspring
from apps.accounts.models import ApiToken, User
from apps.core.templatetags.formats import when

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


@admin.register(ApiToken)
class ApiTokenAdmin(ListOnly):
    list_display = ["token", "user", "scope", "made_with", "made", "last_used", "expires", "revoked"]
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

    @admin.display(ordering="expires_at")
    def expires(self, token: ApiToken) -> str:
        return when(token.expires_at)

    @admin.display(ordering="revoked_at")
    def revoked(self, token: ApiToken) -> str:
        return when(token.revoked_at)

    @admin.action(description="Revoke, with the tokens made with them")
    def revoke(self, request: HttpRequest, tokens: QuerySet[ApiToken]) -> None:
        for token in tokens:
            revoke_with_offspring(token, by=cast(User, request.user))
