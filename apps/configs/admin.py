"""The Django admin lists entries itself, and hands every change to the dashboard's own editor."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpResponse

from apps.configfiles.schema import ConfigKind
from apps.configs import views
from apps.configs.listing import visible_entries
from apps.configs.models import SECTIONS, Entry, InstructionFile, SettingsFile
from apps.core.templatetags.formats import when


class EntryAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    kind: ConfigKind
    list_display = ("name", "source", "scope", "path", "revision", "changed")
    list_filter = ("scope",)
    search_fields = ("name", "path")
    ordering = ("name", "pk")
    show_facets = admin.ShowFacets.NEVER
    actions = None  # The built-in one would delete rows and leave the files.

    def get_queryset(self, request: Any) -> QuerySet[Entry]:
        visible = visible_entries(request.user).present().filter(kind=self.kind)
        return super().get_queryset(request).filter(pk__in=visible.values("pk")).select_related("source")

    def changelist_view(self, request: Any, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"title": SECTIONS[self.kind].title})

    @admin.display(ordering="changed_at")
    def changed(self, entry: Entry) -> str:
        return when(entry.changed_at)

    def add_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        return views.new(request, self.kind)

    def change_view(self, request: Any, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return views.edit(request, self.kind, _number(object_id))

    def delete_view(self, request: Any, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return views.delete(request, self.kind, _number(object_id))

    def history_view(self, request: Any, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return views.history(request, self.kind, _number(object_id))


def _number(object_id: str) -> int:
    if not (object_id.isascii() and object_id.isdigit() and len(object_id) < 19):
        raise Http404
    return int(object_id)


admin.site.register(InstructionFile, EntryAdmin, kind=ConfigKind.INSTRUCTIONS)
admin.site.register(SettingsFile, EntryAdmin, kind=ConfigKind.SETTINGS)
