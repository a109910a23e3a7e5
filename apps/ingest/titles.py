"""A session's title in its store, which some stores keep in another session's file."""

import struct
from collections.abc import Sequence

from django.db.models import Q

from apps.core.bulk import insert_rows
from apps.ingest.models import Anchors, LooseTitle
from apps.ingest.prepare import Prepared
from apps.search import index
from apps.search.words import entry_words
from apps.sessions.ids import packed_id
from apps.sessions.models import Session
from apps.sources.models import Source


def set_title(session: Session, title: str | None, *, borrowed: bool) -> None:
    """The caller saves the session."""
    if title != session.native_title:
        index.remove([(packed_id(session.pk, 0), entry_words(session.native_title or ""))])
        index.add([(packed_id(session.pk, 0), entry_words(title or ""))])
    session.native_title, session.title_is_borrowed = title, borrowed


def write_anchors(session: Session, anchors: Sequence[int], *, extend: bool, is_new: bool) -> None:
    earlier = b""
    if not is_new:
        stored = Anchors.objects.filter(session=session)
        if extend and (row := stored.first()):
            earlier = bytes(row.hashes)
            known = set(anchors).intersection(_unpacked(earlier))
            anchors = [anchor for anchor in dict.fromkeys(anchors) if anchor not in known]
        stored.delete()
    if hashes := earlier + struct.pack(f"<{len(anchors)}q", *anchors):
        insert_rows(Anchors, ("session_id", "hashes"), [(session.pk, hashes)])


def write_titles(source: Source, units: Sequence[Prepared]) -> bool:
    """Keep the loose titles that these units hold, even after their file is gone. True if any is new."""
    changed = False
    for prepared in (each for each in units if each.titles):
        stored = LooseTitle.objects.filter(source=source, unit=prepared.unit.key)
        for anchor, text in prepared.titles.items() - set(stored.values_list("anchor", "text")):
            stored.update_or_create(source=source, unit=prepared.unit.key, anchor=anchor, defaults={"text": text})
            changed = True
    return changed


def borrow_titles(source: Source, sessions: Sequence[Session], *, everywhere: bool) -> list[Session]:
    """Title these unsaved sessions, and with `everywhere` all others. Returns the others that changed."""
    loose = dict(LooseTitle.objects.filter(source=source).order_by("unit").values_list("anchor", "text"))
    if not loose:
        return []
    by_id = {session.pk: session for session in sessions}
    untitled = Q(session__source=source) & (Q(session__native_title=None) | Q(session__title_is_borrowed=True))
    wanted = Q(session__in=by_id) | untitled if everywhere else Q(session__in=by_id)
    changed = []
    for anchors in Anchors.objects.filter(wanted).select_related("session"):
        session = by_id.get(anchors.session_id, anchors.session)
        title = next((loose[anchor] for anchor in reversed(_unpacked(anchors.hashes)) if anchor in loose), None)
        if title != session.native_title and (session.title_is_borrowed or not session.native_title):
            set_title(session, title, borrowed=bool(title))
            if session.pk not in by_id:
                session.revision += 1
                changed.append(session)
    return changed


def forget_titles(session: Session) -> None:
    """Remove the session's title from the index, and the loose titles that name it."""
    set_title(session, None, borrowed=False)
    loose = LooseTitle.objects.filter(source=session.source_id)
    if loose.exists() and (anchors := Anchors.objects.filter(session=session).first()):
        own = set(loose.values_list("anchor", flat=True)).intersection(_unpacked(anchors.hashes))
        loose.filter(anchor__in=own).delete()


def _unpacked(hashes: bytes | memoryview) -> tuple[int, ...]:
    return struct.unpack(f"<{len(hashes) // 8}q", hashes)
