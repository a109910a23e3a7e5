"""One round of the editor: edit, see the exact diff, write. It keeps no state but what the form posts."""

import json
from dataclasses import dataclass, field

from django.http import QueryDict

from apps.accounts.models import User
from apps.configfiles.data import Fields, canonical, changes_between, merged, without
from apps.configfiles.editing import NameTaken, Rejected, check_input
from apps.configfiles.merging import three_way
from apps.configfiles.schema import ConfigKind, Dialect, Fault
from apps.configs import saving
from apps.configs.controls import json_or_text
from apps.configs.forms import EntryForm, Subject
from apps.configs.history import Clash, clashes
from apps.configs.models import Entry
from apps.configs.previews import Preview, preview
from apps.core.confirming import NotAsShown, fingerprint
from apps.lib.errors import Invalid, Refusal
from apps.sessions.filters import whole_number
from apps.sources.managing import change_source
from apps.sources.models import Source


@dataclass(slots=True)
class Editor:
    user: User
    source: Source
    subject: Subject
    entry: Entry | None = None
    place: str = ""
    revision: int = 0  # The one that was loaded.
    restores: int = 0  # The older revision that this brings back.
    carried: Fields = field(default_factory=dict)  # Changes to the base, made before the form was last drawn.
    as_source: bool = False

    form: EntryForm = field(init=False)
    preview: Preview | None = None
    token: str = ""  # Names the edit that the preview is of, and what the preview showed.
    is_outdated: bool = False  # The diff is no longer the one that was reviewed.
    conflict: list[Clash] | None = None
    status: int = 200

    def open(self) -> None:
        self.form = EntryForm(self.subject, merged(self._base(), self.carried), as_source=self.as_source)

    def open_restore(self, number: int) -> None:
        assert self.entry
        self.restores = self.entry.revision_numbered(number).number
        self.open()
        self._attempt({})

    def submit(self, posted: QueryDict) -> saving.Saved | None:
        """Act on a posted form. Returns None unless it was written, and this editor then holds what to show."""
        self._resume(posted)
        base = self._base()
        intent = posted.get("intent")
        if intent == "allow_writing":
            change_source(self.source, by=self.user, writable=True)
        self.form = EntryForm(self.subject, merged(base, self.carried), as_source=self.as_source, posted=posted)
        edited = self.form.edited()
        if edited is None:
            self.status = 422
            return None
        changes = changes_between(base, edited)
        if intent in ("form", "source"):
            self.carried = changes
            self.as_source = intent == "source"
            self.open()
            return None
        if intent == "allow_writing" and not changes and not self.restores:
            return None
        if intent == "reapply" and self.entry:
            changes = self._reapply(self.entry, edited)
        elif without(changes, "name"):
            # Chosen now, so that the diff shows the values that will be written.
            generated = without(self.subject.dialect.generated(edited), *changes)
            changes |= generated
            self.carried |= generated
        reviewed = posted.get("reviewed", "") if intent == "write" else ""
        return self._attempt(changes, reviewed, posted.get("reason", ""))

    @property
    def carried_json(self) -> str:
        return json.dumps(self.carried)

    def _reapply(self, entry: Entry, edited: Fields) -> Fields:
        """Load the entry as it is now, and return the changes that make the same edit on it."""
        result = three_way(self.subject.dialect, self._at(self.revision), self._at(entry.revision), edited)
        self.revision = entry.revision
        if entry.gone and not self.restores:
            self.restores = entry.revision
        self.carried = changes_between(self._base(), result)
        self.open()
        return self.carried

    def _attempt(self, changes: Fields, reviewed: str = "", reason: str = "") -> saving.Saved | None:
        restored = None
        if self.entry and self.restores:
            restored = self.entry.revision_numbered(self.restores)
        kind = self.subject.dialect.kind
        edit = saving.Edit(self.source, self.entry, self.revision, changes, restored, kind=kind, place=self.place)
        mark = fingerprint(canonical([self.revision, self.restores, changes]))
        reviewed_mark, _, shown = reviewed.partition(".")
        try:
            if reviewed_mark == mark:
                try:
                    return saving.save(self.user, edit, reason, shown)
                except NotAsShown:
                    self.is_outdated = True
                    self.status = 409
            self.preview = preview(self.user, edit)
            self.token = f"{mark}.{self.preview.fingerprint}"
        except saving.Stale:
            assert self.entry
            loaded = self._at(self.revision)
            yours = changes_between(loaded, merged(self._base(), changes))
            self.conflict = clashes(loaded, self._at(self.entry.revision), yours)
            self.status = 409
        except Refusal as refusal:
            self._refuse(refusal)
        return None

    def _refuse(self, refusal: Refusal) -> None:
        self.status = 409 if refusal.status == 409 else 422
        if isinstance(refusal, Rejected):
            self.form.show_faults(refusal.faults)
        elif isinstance(refusal, Invalid):
            self.form.show_faults([Fault(refusal.field, refusal.message)])
        elif isinstance(refusal, NameTaken) and self.form.name_field:
            self.form.show_faults([Fault("name", str(refusal))])
        else:
            self.form.add_error(None, str(refusal))

    def _resume(self, posted: QueryDict) -> None:
        self.revision = whole_number("revision", posted.get("revision", "0"))
        self.restores = whole_number("restores", posted.get("restores", "0"))
        self.as_source = posted.get("mode") == "source"
        self.carried = json_or_text(posted.get("carried", "{}"))
        if not isinstance(self.carried, dict):
            raise Invalid("carried", "The form is damaged. Load the page again.")
        check_input(self.carried)

    def _base(self) -> Fields:
        """Return the fields that the form started from."""
        return self._at(self.restores or self.revision)

    def _at(self, number: int) -> Fields:
        if not self.entry:
            return {}
        revision = self.entry.revision_numbered(number)
        fields = self.entry.fields if number == self.entry.revision else revision.fields
        if self.subject.dialect.kind.has_names:
            fields["name"] = revision.name
        return fields


def subject_of(source: Source, dialect: Dialect, path: str, entry: Entry | None = None) -> Subject:
    others = source.config_entries.present() if dialect.kind == ConfigKind.AGENT else ()
    peers = [other for other in others if other != entry and other.dialect.shares_a_reader(dialect)]
    return Subject(dialect, path, peers)
