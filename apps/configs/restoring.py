"""Bringing a revision back in a draft, with what its deletion took from other entries."""

from apps.configfiles import restoring
from apps.configfiles.data import Fields, dotted, merged, same
from apps.configfiles.draft import Draft
from apps.configfiles.editing import NameTaken
from apps.configfiles.entries import Found
from apps.configfiles.masked_files import MaskedDraft, PushedDraft
from apps.configfiles.masking import masked, unmasked
from apps.configfiles.masks import masks_in, origins
from apps.configfiles.merging import three_way
from apps.configfiles.reading import all_places, read_configs
from apps.configfiles.restoring import Link, Original
from apps.configfiles.schema import Kind, Scope
from apps.configfiles.validation import check_input, check_name
from apps.configs.models import Entry, Revision
from apps.configs.originals import original_of
from apps.lib.errors import Conflict, Invalid, Refusal


class Restore:
    """One restore. Afterwards `notes` say what it could not bring back."""

    def __init__(self, draft: Draft, entry: Entry, wanted: Revision) -> None:
        self.draft = draft
        self.entry = entry
        self.wanted = wanted
        self.notes: list[str] = []
        self.original = self._original_of(wanted)

    def carry_out(self, present: Found | None, changes: Fields) -> Found:
        """`changes` are what the person altered in the revision before writing it."""
        check_input(changes)
        changes = dict(changes)
        name = changes.pop("name", self.wanted.name) if self.entry.has_name else self.wanted.name
        if not isinstance(name, str):
            raise Invalid("name", "Must be text.")
        if name != self.wanted.name:
            check_name(self.entry.dialect, name)
        fields = self._fields(present, changes)
        if present:
            restored = restoring.put_back(self.draft, present, self.original, name, fields)
            self._respell_others(self.wanted.number + 1)
            restoring.respell(self.draft, restored, self.original, present.path)
            return restored
        return self._bring_back(name, fields)

    def _original_of(self, revision: Revision) -> Original:
        """A masked draft is given no secret."""
        is_masked = isinstance(self.draft, MaskedDraft | PushedDraft)
        original = None if is_masked else original_of(revision)
        if original:
            return original
        return Original(revision.name, self.entry.path if self.entry.gone else "")

    def _fields(self, present: Found | None, changes: Fields) -> Fields:
        if self.original.files:
            return unmasked(merged(masked(self.original.fields), changes), self.original.fields)
        fields = merged(self.wanted.fields, changes)
        now = present.fields if present else {}
        for mask, origin in origins(fields, masked(now)).items():
            if not origin or origin.name != mask.name:
                raise Invalid(
                    dotted(mask.path), "The secret that it had then is not known here. Type the value itself."
                )
        if masks_in(fields):
            self.notes.append("The secrets that it had then are not known here, so each keeps its present value.")
        return unmasked(fields, now)

    def _bring_back(self, name: str, fields: Fields) -> Found:
        entry = self.entry
        removal = entry.revisions.get(number=entry.revision)
        last = self._original_of(removal)
        place = next((each for each in all_places(self.draft, Kind(entry.kind)) if each.id == entry.place), None)
        if not place:
            raise Conflict(_why_no_place(entry))
        if last.link and self._link_again(last.link, last, fields):
            restored = Found(place, last.name, last.path, (), last.fields)
        else:
            self._note_lost_files(removal)
            restored = restoring.bring_back(self.draft, place, self.original, name, fields)
            restoring.bring_back_held(self.draft, restored, last)
        self._note_lost_servers(restored, removal)
        self._restore_references(restored, removal)
        self._respell_others(removal.number)
        if self.draft.content(restored.path) is not None:
            restoring.respell(self.draft, restored, self.original, restored.path)
        return restored

    def _link_again(self, link: Link, last: Original, fields: Fields) -> bool:
        """Return a deleted link, if the shared copy is still there and the last revision is the one asked for."""
        if self.draft.folders.exists(link.path):
            raise NameTaken(f"{link.path} exists already.")
        if not self.draft.folders.exists(link.shared_file) or not same(fields, last.fields):
            self.notes.append("It was a link to a shared copy, and returns as a file of its own.")
            return False
        restoring.link_again(self.draft, link)
        self.notes.append("It returns as a link, and so with whatever the shared copy holds now.")
        return True

    def _note_lost_files(self, removal: Revision) -> None:
        folder = self.entry.path.rpartition("/")[0]
        if self.entry.kind == Kind.SKILL and not removal.write_id and not self.draft.folders.exists(folder):
            self.notes.append("Only SKILL.md is kept. Any other file that its folder had does not return.")

    def _note_lost_servers(self, restored: Found, removal: Revision) -> None:
        if restored.kind != Kind.AGENT:
            return
        back = {each.name for each in read_configs(self.draft).entries if each.place.holder == restored.name}
        carried = self.entry.source.config_entries.filter(scope=Scope.AGENT, holder=removal.name, gone=True)
        lost = {server.name for server in carried.filter(changed_at__gte=removal.effective_at)} - back
        if lost:
            self.notes.append(f"It returns without its servers {', '.join(sorted(lost))}. Restore each afterwards.")

    def _restore_references(self, restored: Found, removal: Revision) -> None:
        """Put its name back into the lists from which its deletion took it, whatever else has changed in them."""
        for after, before in _other_edits(removal):
            agent = read_configs(self.draft).at(after.entry.address)
            if not agent or after.entry.gone or restored.name != removal.name:
                reason = "is no longer on disk" if restored.name == removal.name else "is left as it is"
                self.notes.append(f"{after.entry} named {removal.name}, and {reason}.")
                continue
            fields = three_way(agent.place.dialect, after.fields, masked(agent.fields), before.fields)
            try:
                agent.layout.store(self.draft, agent, unmasked(fields, agent.fields))
            except Refusal as refusal:
                self.notes.append(f"{after.entry} named {removal.name}, and is left as it is. {refusal}")

    def _respell_others(self, number: int) -> None:
        """The entries that followed this revision's rename or delete, and are back at their values, get their bytes."""
        revision = self.entry.revisions.filter(number=number).first()
        for after, before in _other_edits(revision) if revision else ():
            agent = read_configs(self.draft).at(after.entry.address)
            original = self._original_of(before)
            if agent and after.number == after.entry.revision:
                restoring.respell(self.draft, agent, original, agent.path)


def _other_edits(revision: Revision) -> list[tuple[Revision, Revision]]:
    """The other entries that the same write changed: the revision that it made of each, and the one before."""
    if not revision.write_id:
        return []
    others = Revision.objects.filter(write=revision.write_id, number__gt=1).exclude(entry=revision.entry_id)
    edits = [each for each in others.select_related("entry__source").order_by("pk") if not each.is_removal]
    return [(each, each.entry.revisions.get(number=each.number - 1)) for each in edits]


def _why_no_place(entry: Entry) -> str:
    if entry.scope == Scope.AGENT:
        return f"{entry.holder}, which carried it, is no longer on disk. Restore that agent, and its servers return."
    return f"{entry.path} no longer has a place for it, or cannot be read."
