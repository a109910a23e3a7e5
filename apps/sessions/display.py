"""What a step shows: in a transcript, a side panel or a file of its own. templates/jinja2/sessions/steps draws it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote_plus

from django.utils.html import escape

from apps.core.bulk import select_each
from apps.sessions import outputs
from apps.sessions.content import Content, searchable_text, unpacked_output
from apps.sessions.corrections import refused_before
from apps.sessions.drawings import Drawing, drawing_of
from apps.sessions.links import session_url
from apps.sessions.marking import Terms, lost_in_drawing, marked, misses_a_term
from apps.sessions.models import Body, Session, Step
from apps.sessions.passages import Passage, folded, passages_of
from apps.sessions.subagents import launched_subagents
from apps.sessions.todos import TodoList, todo_lists
from apps.sessions.values import LabelledValue, labelled_value, labelled_values
from apps.sessions.wording import gist_of, outcome_of
from apps.stores import calls
from apps.stores.calls import Verb
from apps.stores.records import ANSWERS, DENIED_BY, HOOK, PERSON, PROMPT_KINDS, Edit, Kind, Status

MAX_TEXT_CHARACTERS = 12_000
MAX_DIFF_LINES = 120
MAX_OPEN_DIFF_LINES = 40  # A longer change starts folded.
MAX_INLINE_PACKED_BYTES = 64 * 1024  # A larger output is fetched only once its row is open and on the screen.
MAX_ROW_CHARACTERS = 60  # A row may clip a longer argument.

_EDIT_ARGUMENTS = re.compile(r"(old|new)(_?(string|str|text|source))?|content|edits|input|patch(Text)?|.*path", re.I)


@dataclass
class ShownStep:
    session: Session
    step: Step
    content: Content
    packed_size: int | None = None  # None: it has no output.
    packed_output: outputs.Packed | None = None  # Set by `load_outputs`, only where it is shown.
    subagent: Session | None = None  # The session that this call launched.
    todos: TodoList | None = None  # As this call left the list.
    lit: bool = False  # It is the step that was asked for.
    folded: bool = False  # It is inside a fold.
    whole: bool = False  # Nothing of its text, arguments or diffs is cut.
    as_recorded: bool = False  # It shows its arguments and output, although it could be drawn.
    terms: Terms = ()  # Of the search that led here.

    def url(self, route: str = "transcript") -> str:
        return f"{session_url(self.session.pk, route)}?step={self.quoted_key}"

    def marked(self, text: str) -> str:
        return marked(text, self.terms)

    def lost_hits(self, drawn: str) -> list[str]:
        """Quote what a search found in this step and its HTML does not show."""
        if not self.lit or not self.terms:
            return []
        output = self.whole_output if self.drawing else None
        row = "" if self.drawing or self.step.kind != Kind.CALL else escape(self.target)
        return lost_in_drawing(searchable_text(self.content, output), f"{row}\n{drawn}", self.terms)

    @cached_property
    def quoted_key(self) -> str:
        return quote_plus(self.step.key)

    @property
    def has_row(self) -> bool:
        """Whether it is one line that opens, rather than text that is always in view."""
        if self.step.kind == Kind.CHECKPOINT:
            return self.step.status not in (Status.INTERRUPTED, Status.FAILED)
        if self.step.kind == Kind.NOTICE:  # Raw JSON of something that passed, such as a request that was tried again.
            return not self.step.status and self.content.text.startswith("{")
        return self.step.housekeeping or self.step.kind not in (*PROMPT_KINDS, Kind.REPLY, Kind.LESSON)

    @cached_property
    def is_open(self) -> bool:
        if self.lit or self.folded:
            return self.lit
        if self.step.status == Status.CANCELLED:
            return False
        if self.drawing:
            return self.drawing.starts_open
        diff_lines = sum(edit.diff.count("\n") for edit in self._edits)
        return self._output_says_why or 0 < diff_lines <= MAX_OPEN_DIFF_LINES

    @property
    def is_apart(self) -> bool:
        return self.step.inherited or self.step.gone or self.step.undone

    @property
    def is_brief(self) -> bool:
        """Whether it is a notice that says all in a few words."""
        is_bare = self.step.kind == Kind.NOTICE and not self.content.facts and self.packed_size is None
        return is_bare and len(self.content.text) <= MAX_ROW_CHARACTERS

    @property
    def is_hook(self) -> bool:
        return self.step.kind != Kind.CALL and self.step.name.startswith(HOOK)

    @cached_property
    def drawing(self) -> Drawing | None:
        return None if self.as_recorded else drawing_of(self.step, self.content, self.todos)

    @cached_property
    def refused(self) -> Step | None:
        return refused_before(self.session, self.step) if self.step.correction else None

    @property
    def verb(self) -> Verb:
        return calls.verb_of(self.step.name)

    @property
    def target(self) -> str:
        return self.drawing.gist if self.drawing else self.step.summary

    @property
    def gist(self) -> str:
        return self.step.summary or gist_of(self.content.text)

    @property
    def outcome(self) -> str:
        """Say how a call ended, unless it simply succeeded."""
        if self._denier:
            return f"denied by {self._denier}"
        words = [outcome_of(self.step)]
        if exit_code := self.content.facts.get("Exit code"):
            words.append(f"exit {exit_code}")
        return ", ".join(filter(None, words))

    @property
    def lacks_time(self) -> bool:
        """Whether it is a call that ran for an unknown time, in a session that has times."""
        step = self.step
        has_run = step.kind == Kind.CALL and step.status in (Status.OK, Status.FAILED, Status.UNKNOWN)
        is_timed = step.at_ms is not None and self.verb not in (Verb.PLAN, Verb.QUESTION)
        return has_run and is_timed and step.duration_ms is None

    @cached_property
    def cause(self) -> str:
        """Why a call failed, unless its output starts by saying so."""
        pieces = self.output_pieces if self.step.cause else []
        if pieces and self.step.cause in " ".join(pieces[0].text.splitlines()[:2]):
            return ""
        return self.step.cause

    @property
    def lines_changed(self) -> tuple[int, int]:
        return calls.lines_changed("\n".join(edit.diff for edit in self._edits))

    @property
    def subagent_after(self) -> int:
        """The position of the subagent's opening prompt, if this call's arguments already show it, or else 0."""
        first = self.subagent.steps.select_related("body").first() if self.subagent else None
        if not first or first.kind == Kind.CALL:
            return 0
        given = {value.text.strip() for value in self._arguments}
        return first.position if first.body.content.text.strip() in given else 0

    # Its content, with long parts cut.

    @property
    def text(self) -> str:
        return "" if self._passages else self._cut(self.content.text)

    @property
    def passages(self) -> list[Passage]:
        """The parts of a prompt or a plan, which are shown in place of `text`."""
        return self._passages if self.whole else list(map(folded, self._passages))

    @property
    def arguments(self) -> list[LabelledValue]:
        return [value._replace(text=self._cut(value.text)) for value in self._arguments]

    @property
    def facts(self) -> list[LabelledValue]:
        return [value._replace(text=self._cut(value.text)) for value in self._facts]

    @property
    def edits(self) -> list[Edit]:
        return [Edit(self.session.file_path(edit.path), self._cut_diff(edit.diff)) for edit in self._edits]

    @property
    def is_cut(self) -> bool:
        return self._shown_text() != self._uncut_text()

    @property
    def hides_terms(self) -> bool:
        """Whether something that was searched for is only in a part that is cut."""
        shown = [self._shown_text(), *(f"{passage.text}\n{passage.ending}" for passage in self.passages)]
        uncut = [self._uncut_text(), *(passage.text for passage in self._passages)]
        return misses_a_term("\n".join(shown), "\n".join(uncut), self.terms)

    # Its output.

    @property
    def shows_output(self) -> bool:
        """Whether it has an output worth showing. Under a diff, a tool's word that the edit was made is not."""
        if self.packed_size is None:
            return False
        if self.drawing:
            return not self.drawing.stands_for_output or self._output_says_why
        return self.lit or not self._edits or self._output_says_why

    @property
    def sends_output_at_once(self) -> bool:
        is_in_view = self.is_open or not self.has_row
        return is_in_view and self.shows_output and (self.packed_size or 0) <= MAX_INLINE_PACKED_BYTES

    @property
    def output_size(self) -> int:
        return outputs.size_of(self.packed_output) if self.packed_output else 0

    @cached_property
    def output_pieces(self) -> list[outputs.Piece]:
        return outputs.unwrapped(outputs.preview_of(self.packed_output, self.terms)) if self.packed_output else []

    @cached_property
    def whole_output(self) -> str:
        return outputs.unwrapped_text(unpacked_output(self.packed_output) or "")

    @property
    def _denier(self) -> str:
        """The hook or rule that refused the call. A person's reason is the correction that follows."""
        denier = self.content.facts.get(DENIED_BY, PERSON)
        return "" if denier == PERSON else str(denier)

    @property
    def _output_says_why(self) -> bool:
        return self.step.status == Status.FAILED or bool(self._denier)

    @cached_property
    def _passages(self) -> list[Passage]:
        if self.drawing and self.drawing.plan:
            return [Passage("plan", self.drawing.plan)]
        return passages_of(self.content.text) if self.step.kind == Kind.PROMPT and self.content.text else []

    @cached_property
    def _facts(self) -> list[LabelledValue]:
        said_elsewhere = [DENIED_BY]
        if self.drawing:
            said_elsewhere.append(ANSWERS)
        if self.step.kind == Kind.CALL and self.step.status == Status.FAILED and self.content.facts.get("Exit code"):
            said_elsewhere.append("Exit code")
        return [fact for fact in labelled_values(self.content.facts) if fact.name not in said_elsewhere]

    @cached_property
    def _edits(self) -> list[Edit]:
        return [edit for edit in edits_of(self.step, self.content) if edit.diff]

    @cached_property
    def _arguments(self) -> list[LabelledValue]:
        """List the arguments that neither the row nor the diff already shows in full."""
        given = None if self.drawing else self.content.arguments
        if not isinstance(given, dict):
            return [] if given in (None, "") or self._edits else [labelled_value("input", given)]
        values = []
        for name, argument in given.items():
            value = labelled_value(name, argument)
            if self._edits and (not argument or self._is_in_diff(value)):
                continue
            if self.verb is Verb.SHELL and name in ("command", "cmd"):
                command = calls.target_of(Verb.SHELL, {name: argument}) if isinstance(argument, list) else value.text
                value = LabelledValue(name, command, "bash")
            is_in_row = self.step.summary in (value.text, f"{name}: {value.text}")
            if not is_in_row or len(value.text) > MAX_ROW_CHARACTERS:
                values.append(value)
        return values

    def _is_in_diff(self, argument: LabelledValue) -> bool:
        """Whether the diff stands for this argument. It leaves out unchanged lines, which a search may have found."""
        if not _EDIT_ARGUMENTS.fullmatch(argument.name):
            return False
        diffs = [edit.diff for edit in self._edits]
        return not misses_a_term("\n".join([self.step.summary, *diffs]), argument.text, self.terms)

    def _shown_text(self) -> str:
        values = [value.text for value in self.arguments + self.facts]
        diffs = [self._cut_diff(edit.diff) for edit in self._edits]
        return "\n".join([self.text, *values, *diffs])

    def _uncut_text(self) -> str:
        values = [value.text for value in self._arguments + self._facts]
        diffs = [edit.diff for edit in self._edits]
        return "\n".join(["" if self._passages else self.content.text, *values, *diffs])

    def _cut(self, text: str) -> str:
        return text if self.whole else text[:MAX_TEXT_CHARACTERS]

    def _cut_diff(self, diff: str) -> str:
        return diff if self.whole else "\n".join(self._cut(diff).split("\n")[:MAX_DIFF_LINES])


def shown_steps(session: Session, steps: Sequence[Step]) -> list[ShownStep]:
    """Load these steps for drawing. `load_outputs` follows for those whose output is wanted."""
    shown = steps_with_content(session, steps)
    writes = [each for each in shown if each.step.kind == Kind.CALL and each.verb is Verb.TODO]
    lists = todo_lists(session, [each.step for each in writes])
    for each in writes:
        each.todos = lists.get(each.step.pk)
    return shown


def steps_with_content(session: Session, steps: Sequence[Step]) -> list[ShownStep]:
    """Load only their content and subagents. A to-do list needs the earlier calls too."""
    # A sync may have moved a step since it was read, so that it has no body. The next live update brings it back.
    shown = {step.pk: ShownStep(session, step, Content()) for step in steps}
    for pk, content, size in select_each(Body, "packed_content, length(packed_output)", list(shown)):
        shown[pk].content = Content.unpacked(content)
        shown[pk].packed_size = size
    tool_calls = [each for each in shown.values() if each.step.kind == Kind.CALL]
    subagents = launched_subagents(session, {each.step.key: each.content.subagent for each in tool_calls})
    for each in tool_calls:
        each.subagent = subagents.get(each.step.key)
    return list(shown.values())


def load_outputs(shown: Sequence[ShownStep]) -> None:
    by_id = {each.step.pk: each for each in shown if each.packed_size is not None}
    for pk, packed in select_each(Body, "packed_output", list(by_id)):
        by_id[pk].packed_output = packed


def opened_step(session: Session, step: Step, terms: Terms = ()) -> ShownStep:
    """Load one step, unfolded and with its output."""
    [shown] = shown_steps(session, [step])
    load_outputs([shown])
    shown.lit = True
    shown.terms = terms
    return shown


def edits_of(step: Step, content: Content) -> list[Edit]:
    """Return the edits that the store records for a step, or else those that an editing call asked for."""
    if not content.edits and step.kind == Kind.CALL and calls.verb_of(step.name) is Verb.EDIT:
        return calls.edits_of(content.arguments)
    return content.edits
