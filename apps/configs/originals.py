"""The unmasked copy that is kept of each revision, so that it can be restored exactly. No page or answer holds one."""

import hashlib
from collections.abc import Sequence

import msgspec
from django.db.models import F

from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found
from apps.configfiles.masking import storable
from apps.configfiles.masks import could_hide
from apps.configfiles.reading import read_configs
from apps.configfiles.restoring import Original, originals_of
from apps.configs.models import Revision, RevisionCopy
from apps.lib.packing import pack, unpack
from apps.sources.models import Source
from apps.sources.writes import changes_of


def keep_originals(source: Source, draft: Draft, entries: Sequence[Found]) -> None:
    """Copy these entries for their present revisions. A new comment or layout makes no revision, but a new copy."""
    current = Revision.objects.filter(entry__source=source, entry__gone=False, number=F("entry__revision"))
    rows = current.values_list("entry__address", "pk", "copy__digest")
    known = {address: (revision_id, digest) for address, revision_id, digest in rows}
    for found, original in zip(entries, originals_of(draft, entries), strict=True):
        revision_id, kept_digest = known[storable(found.address)]
        data = msgspec.msgpack.encode(original)
        digest = hashlib.sha256(data).hexdigest()
        if digest != kept_digest:
            RevisionCopy(revision_id=revision_id, digest=digest, data=pack(data)).save()


def original_of(revision: Revision) -> Original | None:
    """None if its bytes are not known. A removal has those of the revision before it."""
    entry = revision.entry
    if revision.is_removal:
        revision = entry.revisions.filter(number=revision.number - 1).first() or revision
    if copy := RevisionCopy.objects.filter(revision=revision).first():
        return msgspec.msgpack.decode(unpack(copy.data), type=Original)
    return _replaced_by_a_write(revision)


def _replaced_by_a_write(revision: Revision) -> Original | None:
    """Release 0.1.0 made no copies, but its writes kept the bytes that they replaced."""
    entry = revision.entry
    following = entry.revisions.filter(number=revision.number + 1).first()
    if not following or not following.write:
        return None
    earlier = Draft(entry.source.format.configs, entry.source.root)
    replaced = [kept for kept in changes_of(following.write) if kept.form == "file"]
    for kept in replaced:
        earlier.assume(kept.path, kept.old_bytes())
    for found in read_configs(earlier).entries:
        is_namesake = (found.place.id, found.name) == (entry.place, revision.name)
        was_written = any(kept.path in found.paths for kept in replaced)
        if is_namesake and was_written and could_hide(revision.fields, found.fields):
            return originals_of(earlier, [found])[0]
    return None
