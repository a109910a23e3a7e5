"""What a step shows: in a transcript, a side panel or a file of its own."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote_plus

from django.db.models import Q

from apps.core.bulk import select_each
from apps.core.templatetags.formats import compact
from apps.lib.text import first_line
from apps.sessions import outputs
from apps.sessions.content import Content, unpacked_output
from apps.sessions.links import session_url
from apps.sessions.marking import Terms, occurs
from apps.sessions.models import Body, Image, Session, Step
from apps.sessions.projects import project_path
from apps.sessions.todos import progress_of
from apps.stores import calls
from apps.stores.calls import Verb
from apps.stores.records import Edit, Kind, Status

MAX_TEXT_CHARACTERS = 12_000
MAX_DIFF_LINES = 120
MAX_OPEN_DIFF_LINES = 40  # A longer change starts folded.
MAX_INLINE_PACKED_BYTES = 64 * 1024  # A larger output is fetched only once its row is open and on the screen.
IMAGE_TYPES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "image/bmp"})

_EDIT_ARGUMENTS = re.compile(r"(old|new)(_?(string|str|text|source))?|content|edits|input|patch(Text)?|.*path", re.I)
_OUTCOMES: dict[str, str] = {
    Status.FAILED: "failed",
    Status.UNANSWERED: "no result",
    Status.INTERRUPTED: "interrupted",
}
_LABELS: dict[str, str] = {Kind.CONTEXT: "Injected context", Kind.CHECKPOINT: "State"}
_IN_VIEW = frozenset({Kind.PROMPT, Kind.TASK, Kind.COMMAND, Kind.REPLY, Kind.NOTICE, Kind.LESSON})


class Value(NamedTuple):
    name: str
    text: str
    language: str = ""

    @property
    def is_block(self) -> bool:
        return "\n" in self.text or len(self.text) > 200


@dataclass
class ShownStep:
    session: Session
    step: Step
    content: Content
    packed_size: int | None  # None: it has no output.
    packed_output: outputs.Packed | None = None  # Loaded only where it is shown.
    subagent: Session | None = None
    lit: bool = False  # It is the step that was asked for.
    folded: bool = False  # It is inside a fold.
    whole: bool = False  # Nothing of its text, arguments or diffs is cut.
    terms: Terms = ()  # Of the search that led here.

    @property
    def has_row(self) -> bool:
        """Whether it is one line that opens, rather than text that is always in view."""
        is_stop = self.step.kind == Kind.CHECKPOINT and self.step.status in (Status.INTERRUPTED, Status.FAILED)
        return self.step.kind not in _IN_VIEW and not is_stop

    @cached_property
    def query(self) -> str:
        return f"step={quote_plus(self.step.key)}"

    @property
    def url(self) -> str:
        return f"{session_url(self.session.id)}?{self.query}"

    @property
    def raw_url(self) -> str:
        return f"{session_url(self.session.id)}raw/?{self.query}"

    @property
    def body_url(self) -> str:
        return f"{session_url(self.session.id)}step/body/?{self.query}"

    @property
    def image_url(self) -> str:
        return f"{session_url(self.session.id)}step/image/?{self.query}"

    @property
    def is_apart(self) -> bool:
        return self.step.inherited or self.step.gone or self.step.undone

    @property
    def verb(self) -> Verb:
        return calls.verb_of(self.step.name)

    @property
    def label(self) -> str:
        if self.step.kind == Kind.CALL:
            return tool_label(self.step.name)
        if self.step.kind == Kind.THINKING:
            return f"Thinking ({self.step.name.lower()})" if self.step.name else "Thinking"
        return self.step.name or _LABELS.get(self.step.kind, self.step.kind.capitalize())

    @property
    def gist(self) -> str:
        return self.step.summary or first_line(self.content.text, 160)

    @property
    def progress(self) -> str:
        return progress_of(self.content.arguments)

    @property
    def checkpoint_id(self) -> str:
        """Of the checkpoint that this step was read from, if its store has them."""
        return str(self.content.facts.get("Checkpoint") or "") if self.step.kind == Kind.CHECKPOINT else ""

    @property
    def outcome(self) -> str:
        outcome, code = _OUTCOMES.get(self.step.status, ""), self.content.facts.get("Exit code")
        return ", ".join(filter(None, [outcome, f"exit {code}" if code else ""]))

    @property
    def is_only_text(self) -> bool:
        """Whether its body needs none of the template's other parts, as with most replies."""
        is_plain = self.step.kind != Kind.CALL and not self.step.status and self.packed_size is None
        return is_plain and self.content == Content(self.text)

    @property
    def subagent_after(self) -> int:
        """The position of the subagent's opening prompt, if this call's arguments already show it."""
        first = self.subagent.steps.select_related("body").first() if self.subagent else None
        given = {value.text.strip() for value in self._arguments}
        return first.position if first and first.kind != Kind.CALL and first.body.content.text.strip() in given else 0

    @cached_property
    def is_open(self) -> bool:
        if self.lit or self.folded:
            return self.lit
        lines = sum(edit.diff.count("\n") for edit in self._edits)
        return self.step.status == Status.FAILED or 0 < lines <= MAX_OPEN_DIFF_LINES

    @property
    def shows_output(self) -> bool:
        """Under a diff, a tool's word that the edit was made says nothing new."""
        return self.packed_size is not None and (self.lit or not self._edits or self.step.status == Status.FAILED)

    @property
    def sends_output_at_once(self) -> bool:
        in_view = self.shows_output and (self.is_open or not self.has_row)
        return in_view and (self.packed_size or 0) <= MAX_INLINE_PACKED_BYTES

    @property
    def text(self) -> str:
        return self._cut(self.content.text)

    @property
    def arguments(self) -> list[Value]:
        return [value._replace(text=self._cut(value.text)) for value in self._arguments]

    @property
    def edits(self) -> list[Edit]:
        return [Edit(project_path(edit.path, self.session.cwd), self._cut_diff(edit.diff)) for edit in self._edits]

    @property
    def is_cut(self) -> bool:
        return any(self._cut(text) != text for text in self._texts) or any(
            self._cut_diff(edit.diff) != edit.diff for edit in self._edits
        )

    @property
    def hides_terms(self) -> bool:
        """Whether something that was searched for is only in a part that is cut."""
        if not self.terms or not self.is_cut:
            return False
        diffs = [edit.diff for edit in self._edits]
        whole = "\n".join([*self._texts, *diffs])
        visible = "\n".join([*map(self._cut, self._texts), *map(self._cut_diff, diffs)])
        return any(occurs(term, whole) and not occurs(term, visible) for term in self.terms)

    @cached_property
    def lines_changed(self) -> tuple[int, int] | None:
        counts = [calls.lines_changed(edit.diff) for edit in self._edits]
        return (sum(added for added, _ in counts), sum(removed for _, removed in counts)) if counts else None

    @property
    def facts(self) -> list[Value]:
        return [value._replace(text=self._cut(value.text)) for value in values_of(self.content.facts)]

    @property
    def shrinkage(self) -> str:
        """What a compaction did to the context, as far as the store says."""
        before, after = (self.content.facts.get(f"Tokens {when}") for when in ("before", "after"))
        if not isinstance(before, int):
            return ""
        return f"{compact(before)} → {compact(after)}" if isinstance(after, int) else f"from {compact(before)}"

    @property
    def output_size(self) -> int:
        return outputs.size_of(self.packed_output) if self.packed_output else 0

    @cached_property
    def output_pieces(self) -> list[outputs.Piece]:
        return outputs.unwrapped(outputs.preview_of(self.packed_output, self.terms)) if self.packed_output else []

    @property
    def whole_output(self) -> str:
        return outputs.unwrapped_text(unpacked_output(self.packed_output) or "")

    @property
    def embedded_images(self) -> list[str]:
        images = Image.objects.filter(step=self.step, media_type__in=IMAGE_TYPES).order_by("number")
        return [f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}" for image in images]

    @cached_property
    def _texts(self) -> list[str]:
        """Its text, arguments and facts, uncut."""
        values = [*self._arguments, *values_of(self.content.facts)]
        return [self.content.text, *(value.text for value in values)]

    @cached_property
    def _edits(self) -> list[Edit]:
        return [edit for edit in edits_of(self.step, self.content) if edit.diff]

    @cached_property
    def _arguments(self) -> list[Value]:
        """Those that neither the row nor the diff already shows in full."""
        given = self.content.arguments
        if not isinstance(given, dict):
            return [] if given in (None, "") or self._edits else values_of({"input": given})
        if self._edits:
            given = {name: value for name, value in given.items() if value and not self._is_in_diff(name, value)}
        values = values_of(given)
        if self.verb is Verb.SHELL:
            values = [_command(each.name, given) if each.name in ("command", "cmd") else each for each in values]
        row = self.step.summary
        return [each for each in values if row not in (each.text, f"{each.name}: {each.text}") or len(each.text) > 60]

    def _is_in_diff(self, name: str, value: Any) -> bool:
        """Whether the diff stands for this argument. It leaves out unchanged lines, which a search may have found."""
        if not _EDIT_ARGUMENTS.fullmatch(name):
            return False
        shown = "\n".join([self.step.summary, *(edit.diff for edit in self._edits)])
        return not any(occurs(term, _value(name, value).text) and not occurs(term, shown) for term in self.terms)

    def _cut(self, text: str) -> str:
        return text if self.whole else text[:MAX_TEXT_CHARACTERS]

    def _cut_diff(self, diff: str) -> str:
        return diff if self.whole else "\n".join(self._cut(diff).split("\n")[:MAX_DIFF_LINES])


def edits_of(step: Step, content: Content) -> list[Edit]:
    is_edit = step.kind == Kind.CALL and calls.verb_of(step.name) is Verb.EDIT
    return content.edits or (calls.edits_of(content.arguments) if is_edit else [])


def tool_label(tool: str) -> str:
    """One word for the shell and for a subagent, whatever the agent calls them. Other tools keep their names."""
    if (verb := calls.verb_of(tool)) in (Verb.SHELL, Verb.SUBAGENT):
        return verb.capitalize()
    return " · ".join(filter(None, calls.mcp_parts(tool))) or "Call"


def values_of(fields: dict[str, Any]) -> list[Value]:
    """Labelled JSON values as text with real newlines."""
    return [_value(name, value) for name, value in fields.items()]


def _command(name: str, arguments: dict[str, Any]) -> Value:
    given = arguments[name]
    typed = calls.target_of(Verb.SHELL, {name: given}) if isinstance(given, list) else _value(name, given).text
    return Value(name, typed, "bash")


def _value(name: str, value: Any) -> Value:
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if isinstance(value, str):
        return Value(name, value)
    text = json.dumps(value, ensure_ascii=False)
    return (
        Value(name, text) if len(text) <= 80 else Value(name, json.dumps(value, ensure_ascii=False, indent=2), "json")
    )


def shown_steps(session: Session, steps: Sequence[Step], *, with_outputs: bool = False) -> list[ShownStep]:
    """With their content and subagents. Where only some outputs are wanted, `load_outputs` follows."""
    columns = f"packed_content, length(packed_output), {'packed_output' if with_outputs else 'NULL'}"
    rows = select_each(Body, columns, [step.pk for step in steps])
    found = {pk: (Content.unpacked(content), size, output) for pk, content, size, output in rows}
    # A sync may have moved a step since it was read. The next live update brings it back.
    shown = [ShownStep(session, step, *found.get(step.pk, (Content(), None, None))) for step in steps]
    launches = [each for each in shown if each.step.kind == Kind.CALL]
    children = subagents_of(session, {each.step.key: each.content.subagent for each in launches})
    for each in launches:
        each.subagent = children.get(each.step.key)
    return shown


def subagents_of(session: Session, launches: dict[str, str]) -> dict[str, Session]:
    """By the key of the call that launched each. `launches` gives the native id that a call names, if any."""
    native_ids = set(launches.values()) - {""}
    if not native_ids and not session.subagent_count:
        return {}
    # A subagent whose id another session's had first is called ID/PARENT.
    namesakes = {f"{name}/{session.native_id}": name for name in native_ids}
    named = Q(source=session.source_id, native_id__in=[*native_ids, *namesakes], replaced=False)
    found = list(Session.objects.filter(named | Q(parent=session, launched_by__in=launches)).exclude(pk=session.pk))
    by_native_id = {child.native_id: child for child in found}
    by_native_id |= {namesakes[child.native_id]: child for child in found if child.native_id in namesakes}
    children = {child.launched_by: child for child in found if child.launched_by in launches}
    return children | {key: by_native_id[name] for key, name in launches.items() if name in by_native_id}


def load_outputs(shown: Sequence[ShownStep]) -> None:
    by_id = {each.step.pk: each for each in shown if each.packed_size is not None}
    for pk, packed in select_each(Body, "packed_output", list(by_id)):
        by_id[pk].packed_output = packed


def opened_step(session: Session, step: Step, terms: Terms = ()) -> ShownStep:
    """One step, unfolded, with the preview of its output."""
    [shown] = shown_steps(session, [step], with_outputs=True)
    shown.lit = True
    shown.terms = terms
    return shown
