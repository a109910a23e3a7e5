"""What anyone can read from the moment that they have an account."""

from typing import Any

from django.apps import apps
from django.db.models import Count, Q

from apps.core.templatetags.formats import counted

NAMED_SOURCES = 5


def open_to_everyone() -> str:
    """In words that go on from "Whoever you add can read". Real sources are named before the samples."""
    sources: Any = apps.get_model("sources", "Source").objects  # Sources lie a layer above.
    top_level = Count("sessions", filter=Q(sessions__parent=None, sessions__visibility="team"))
    shared = list(sources.filter(visibility="team").annotate(count=top_level).order_by("sample", "-count", "name"))
    words = "no source yet"
    if shared:
        names = ", ".join(source.name for source in shared[:NAMED_SOURCES])
        if len(shared) > NAMED_SOURCES:
            names += f" and {len(shared) - NAMED_SOURCES:,} more"
        sessions = counted(sum(source.count for source in shared), "session")
        words = f"all of {counted(len(shared), 'source')}, with {sessions} ({names})"
    if totals := sources.filter(visibility="totals").count():
        words += f", and the totals of {counted(totals, 'source')}"
    return words
