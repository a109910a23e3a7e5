"""A session's own title, which some stores keep apart from it, under an anchor: the id of one of its records."""

import struct
from collections.abc import Mapping, Sequence

from django.db.models import Q

from apps.core.bulk import delete_rows, insert_rows
from apps.ingest.models import Anchors, LooseTitle
from apps.search import index
from apps.sessions.models import Session
from apps.sources.models import Source


def set_title(session: Session, title: str | None, *, borrowed: bool) -> None:
    """Set and index a session's native title. The caller saves the session."""
    before = session.indexed_title
    session.native_title = title
    session.title_is_borrowed = borrowed
    _reindex(session, before)


def set_given_title(session: Session, title: str) -> None:
    """Set and index the title that a person gave. The caller saves the session."""
    before = session.indexed_title
    session.given_title = title
    _reindex(session, before)


def pass_on_given_title(old_id: int, new_id: int) -> None:
    """Give a session the title that a person gave to the copy whose place it takes, unless it has one."""
    title = Session.objects.values_list("given_title", flat=True).get(pk=old_id)
    if not title:
        return
    for session in Session.objects.filter(pk=new_id, given_title=""):
        set_given_title(session, title)
        session.title = title
        session.save(update_fields=["given_title", "title"])


def write_anchors(session: Session, anchors: Sequence[int], *, extend: bool) -> None:
    """Replace a session's anchors, or `extend` them."""
    if extend:
        anchors = list(dict.fromkeys([*_anchors_of(session), *anchors]))
    delete_rows(Anchors, [session.pk], "session_id")
    if anchors:
        insert_rows(Anchors, ("session_id", "hashes"), [(session.pk, struct.pack(f"<{len(anchors)}q", *anchors))])


def keep_loose_titles(source: Source, unit: str, titles: Mapping[int, str]) -> bool:
    """Store the titles that a unit holds, by anchor, for good. Returns whether any is new."""
    stored = LooseTitle.objects.filter(source=source, unit=unit)
    new = titles.items() - set(stored.values_list("anchor", "text"))
    for anchor, text in new:
        stored.update_or_create(source=source, unit=unit, anchor=anchor, defaults={"text": text})
    return bool(new)


def borrow_titles(source: Source, sessions: Sequence[Session] | None = None) -> list[Session]:
    """Give loose titles to these sessions, or to all. Returns those that changed, which the caller saves."""
    loose = dict(LooseTitle.objects.filter(source=source).order_by("unit").values_list("anchor", "text"))
    if not loose:
        return []
    if sessions is None:
        sessions = list(source.sessions.filter(Q(native_title=None) | Q(title_is_borrowed=True)))
    untitled = {session.pk: session for session in sessions if session.title_is_borrowed or not session.native_title}
    changed = []
    for pk, anchors in Anchors.objects.in_bulk(untitled).items():
        title = None
        for anchor in anchors.in_order():
            title = loose.get(anchor, title)
        if title != untitled[pk].native_title:
            set_title(untitled[pk], title, borrowed=bool(title))
            untitled[pk].revision += 1
            changed.append(untitled[pk])
    return changed


def forget_titles(session: Session) -> None:
    """Remove the session's title from the index, and the loose titles that name it."""
    set_title(session, None, borrowed=False)
    set_given_title(session, "")
    loose = LooseTitle.objects.filter(source=session.source_id)
    own = set(loose.values_list("anchor", flat=True)).intersection(_anchors_of(session))
    loose.filter(anchor__in=own).delete()


def _reindex(session: Session, before: str) -> None:
    if session.indexed_title != before:
        index.remove([index.title_entry(session.pk, before)])
        index.add([index.title_entry(session.pk, session.indexed_title)])


def _anchors_of(session: Session) -> Sequence[int]:
    anchors = Anchors.objects.filter(session=session).first()
    return anchors.in_order() if anchors else ()
