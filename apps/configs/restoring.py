"""Bringing a revision back in a draft, with what its deletion took from other entries."""

from collections.abc import Iterator
from dataclasses import replace

from apps.configfiles import editing
from apps.configfiles.data import Fields, dig, dotted, merged, same, without
from apps.configfiles.draft import Draft, syntax_of
from apps.configfiles.entries import Found, Place
from apps.configfiles.masked_files import MaskedFolders
from apps.configfiles.masking import masked, origins, unmasked
from apps.configfiles.merging import three_way
from apps.configfiles.reading import all_places, entry_at, read_configs
from apps.configfiles.schema import ConfigKind, Scope
from apps.configs.models import Revision
from apps.configs.originals import Link, Original, original_of, respell
from apps.lib.decoding import editable_text
from apps.lib.errors import Conflict, Invalid, Refusal


class Restore:
    """One restore. Afterwards `notes` say what it could not bring back."""

    def __init__(self, draft: Draft, wanted: Revision) -> None:
        self.draft = draft
        self.entry = wanted.entry
        self.wanted = wanted
        self.notes: list[str] = []
        self.original = self._original_of(wanted)

    def carry_out(self, present: Found | None, changes: Fields) -> Found:
        """Restore the entry, and return it. `changes` are what the person altered in the revision."""
        name, changes = editing.split_name(self.entry.dialect, self.wanted.name, changes)
        fields = self._fields(present, changes)
        if not present:
            return self._bring_back(name, fields)
        restored = self._put_back(present, name, fields)
        self._respell_others(self.wanted.number + 1)
        respell(self.draft, restored, self.original, present.path)
        return restored

    def _original_of(self, revision: Revision) -> Original:
        """Load a revision's copy, or stand in for it. A masked draft is given no secret."""
        stand_in = Original(revision.name, self.entry.path if self.entry.gone else "")
        if isinstance(self.draft.folders, MaskedFolders):
            return stand_in
        return original_of(revision) or stand_in

    def _fields(self, present: Found | None, changes: Fields) -> Fields:
        if self.original.files:
            return unmasked(merged(masked(self.original.fields), changes), self.original.fields)
        fields = merged(self.wanted.fields, changes)
        now = present.fields if present else {}
        masks = origins(fields, masked(now))
        for mask, origin in masks.items():
            if not origin or origin.name != mask.name:
                message = "The secret that it had then is not known here. Type the value itself."
                raise Invalid(dotted(mask.path), message)
        if masks:
            self.notes.append("The secrets that it had then are not known here, so each keeps its present value.")
        return unmasked(fields, now)

    def _put_back(self, present: Found, name: str, fields: Fields) -> Found:
        """Give an entry that is on disk an earlier name and earlier fields, which need not suit a new entry."""
        editing.require_own(present)
        if present.native_id:
            fields = fields | {"id": present.native_id}
        renamed = editing.under_name(self.draft, present, name)
        if self.original.path and name == self.original.name:
            renamed = replace(renamed, path=self.original.path)
        restored = editing.with_fields(renamed, present.layout.completed(self.draft, present, fields))
        editing.check_entry(restored, known=restored.faults)
        editing.become(self.draft, present, renamed, restored.fields)
        return restored

    def _bring_back(self, name: str, fields: Fields) -> Found:
        """Return a deleted entry to where it was."""
        removal = self.entry.revision_numbered(self.entry.revision)
        last = self._original_of(removal)
        place = self._place()
        if last.link and self._link_again(last.link, last, fields):
            restored = Found(place, last.name, last.path, (), last.fields)
        else:
            folder = self.entry.path.rpartition("/")[0]
            if self.entry.kind == ConfigKind.SKILL and not removal.write_id and not self.draft.folders.exists(folder):
                self.notes.append("Only SKILL.md is kept. Any other file that its folder had does not return.")
            restored = self._add(place, name, fields, last)
        if restored.kind == ConfigKind.AGENT:
            self._note_lost_servers(restored, removal)
        self._restore_references(restored, removal)
        self._respell_others(removal.number)
        if self.draft.has(restored.path):
            respell(self.draft, restored, self.original, restored.path)
        return restored

    def _place(self) -> Place:
        entry = self.entry
        for place in all_places(self.draft, entry.dialect.kind):
            if place.id == entry.place:
                return place
        if entry.scope == Scope.AGENT:
            advice = "Restore that agent, and its servers return."
            raise Conflict(f"{entry.holder}, which carried it, is no longer on disk. {advice}")
        raise Conflict(f"{entry.path} no longer has a place for it, or cannot be read.")

    def _add(self, place: Place, name: str, fields: Fields, last: Original) -> Found:
        blank = place.layout.blank(self.draft, place, name)
        if name == self.original.name:
            at = min(self.original.at or blank.at, blank.at)  # A list may have become shorter.
            blank = replace(blank, path=self.original.path or blank.path, at=at)
        restored = editing.with_fields(blank, place.layout.completed(self.draft, blank, fields))
        editing.check_entry(restored, known=restored.faults)
        editing.add(self.draft, restored)
        if restored.at and last.files:  # Its table may have held other entries, such as an agent's servers.
            old_file = syntax_of(last.path).parse(editable_text(last.files[last.path]))
            held = without(dig(old_file, last.at), *last.fields)
            self.draft.assign(restored.path, restored.at, dig(self.draft.data(restored.path), restored.at) | held)
        return restored

    def _link_again(self, link: Link, last: Original, fields: Fields) -> bool:
        """Return a deleted link, if the shared copy is still there and the last revision is the one asked for."""
        if self.draft.folders.exists(link.path):
            raise editing.NameTaken(f"{link.path} exists already.")
        if not self.draft.folders.exists(link.shared_file) or not same(fields, last.fields):
            self.notes.append("It was a link to a shared copy, and returns as a file of its own.")
            return False
        if folder := link.path.rpartition("/")[0]:
            self.draft.make_folder(folder)
        self.draft.arrange("link", link.path, None, link.target)
        self.notes.append("It returns as a link, and so with whatever the shared copy holds now.")
        return True

    def _note_lost_servers(self, restored: Found, removal: Revision) -> None:
        back = {each.name for each in read_configs(self.draft).entries if each.place.holder == restored.name}
        carried = self.entry.source.config_entries.filter(scope=Scope.AGENT, holder=removal.name, gone=True)
        lost = set(carried.filter(changed_at__gte=removal.effective_at).values_list("name", flat=True)) - back
        if lost:
            self.notes.append(f"It returns without its servers {', '.join(sorted(lost))}. Restore each afterwards.")

    def _restore_references(self, restored: Found, removal: Revision) -> None:
        """Put its name back into the lists from which its deletion took it, whatever else has changed in them."""
        for after, before in self._other_edits(removal.number):
            agent = entry_at(self.draft, after.entry.address)
            named = f"{after.entry} named {removal.name}"
            if restored.name != removal.name:
                self.notes.append(f"{named}, and is left as it is.")
            elif not agent or after.entry.gone:
                self.notes.append(f"{named}, and is no longer on disk.")
            else:
                fields = three_way(agent.dialect, after.fields, masked(agent.fields), before.fields)
                try:
                    agent.layout.store(self.draft, agent, unmasked(fields, agent.fields))
                except Refusal as refusal:
                    self.notes.append(f"{named}, and is left as it is. {refusal}")

    def _respell_others(self, number: int) -> None:
        """Give their old bytes to the entries that followed this revision's rename or delete, and have their values."""
        for after, before in self._other_edits(number):
            agent = entry_at(self.draft, after.entry.address)
            if agent and after.number == after.entry.revision:
                respell(self.draft, agent, self._original_of(before), agent.path)

    def _other_edits(self, number: int) -> Iterator[tuple[Revision, Revision]]:
        """List the revisions that this one's write made of other entries, each with the revision before it."""
        write = self.entry.revisions.filter(number=number).values("write")
        others = Revision.objects.filter(write__in=write, number__gt=1).exclude(entry=self.entry)
        for after in others.select_related("entry__source").order_by("pk"):
            if not after.is_removal:
                yield after, after.entry.revision_numbered(after.number - 1)
