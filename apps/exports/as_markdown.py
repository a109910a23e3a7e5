"""A session as Markdown in which nothing that was said can close a block, load an image or become HTML."""

import json
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from apps.accounts.models import User
from apps.core.markdown import LINK_STARTS, is_too_much_to_parse
from apps.core.templatetags.formats import counted, duration
from apps.exports.rows import descendants_of, steps_of
from apps.exports.summary import summary_of
from apps.sessions.display import edits_of
from apps.sessions.drawings import Drawing, drawing_of
from apps.sessions.models import Session, Step
from apps.sessions.outputs import unwrapped_text
from apps.sessions.questions import Question
from apps.sessions.todos import WENT_THROUGH, TodoKeeper, TodoList
from apps.sessions.values import labelled_values
from apps.sessions.wording import outcome_of
from apps.stores.asks import hands_over_a_plan
from apps.stores.calls import Verb, target_of, verb_of
from apps.stores.records import ANSWERS, PROMPT_KINDS, Kind

_WRITTEN_AS_MARKDOWN = (Kind.REPLY, Kind.THINKING, Kind.COMPACTION, Kind.LESSON)
_MARKS = {
    "correction": "correction",
    "steer": "mid-run",
    "inherited": "inherited",
    "undone": "rewound",
    "gone": "no longer in the store",
}
_SYNTAX = re.compile(r"[\\`*\[\]<>#&|~]|(?<![^\W_])_|_(?![^\W_])")
_BACKTICKS = re.compile("`+")
_LINE_END = re.compile(r"\r\n?|\n")


class TrustingViewer(MarkdownIt):
    """Parses like a viewer that would show any HTML and follow any link."""

    def validateLink(self, url: str) -> bool:
        return True


_VIEWERS = (TrustingViewer("commonmark"), TrustingViewer("commonmark").enable("table"))
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:")


def write(session: Session, user: User, with_subagents: bool = False) -> Iterator[str]:
    yield from _transcript(session, user, session.title, with_subagents)
    for child in descendants_of(session) if with_subagents else ():
        yield "\n"
        yield from _transcript(child, user, f"Subagent: {child.title}", with_subagents)


def _transcript(session: Session, user: User, title: str, with_subagents: bool) -> Iterator[str]:
    yield f"# {_inline(title)}\n\n"
    facts = summary_of(session, user, with_subagents)
    yield "".join(f"- **{label}:** {_inline(text)}\n" for label, text in facts.items())
    keeper = TodoKeeper()
    for step in steps_of(session):
        todos = None
        if step.kind == Kind.CALL and verb_of(step.name) is Verb.TODO and step.status in WENT_THROUGH:
            todos = keeper.follow(step.body.content.arguments, step.body.output)
        drawing = drawing_of(step, step.body.content, todos)
        yield "".join(f"\n{block}\n" for block in _blocks(step, drawing, session))


def _blocks(step: Step, drawing: Drawing | None, session: Session) -> Iterator[str]:
    content = step.body.content
    yield _heading(step)
    if content.text:
        is_markdown = step.kind in _WRITTEN_AS_MARKDOWN or hands_over_a_plan(content.text)
        yield _quoted(content.text) if is_markdown else _fenced(content.text)
    edits = [edit for edit in edits_of(step, content) if edit.diff]
    for edit in edits:
        yield f"{_inline(session.file_path(edit.path))}:\n\n{_fenced(edit.diff, 'diff')}"
    if drawing:
        yield from _drawn(drawing)
    elif content.arguments not in (None, "", {}) and not (edits and verb_of(step.name) is Verb.EDIT):
        yield from _arguments(step.name, content.arguments)
    if step.body.output and not (drawing and drawing.stands_for_output):
        yield f"Output:\n\n{_fenced(unwrapped_text(step.body.output))}"
    if content.images:
        yield f"*{counted(content.images, 'image')}, which the HTML export shows*"
    facts = {name: value for name, value in content.facts.items() if not (drawing and name == ANSWERS)}
    for name, text, language in labelled_values(facts):
        yield f"{_inline(name)}:\n\n{_fenced(text, language)}" if "\n" in text else f"{_inline(name)}: {_inline(text)}"


def _heading(step: Step) -> str:
    level = "##" if step.kind in PROMPT_KINDS and not step.housekeeping else "###"
    waited = f"waited {duration(step.waiting_ms)}" if step.waiting_ms else ""
    took = "" if step.duration_ms is None else duration(step.duration_ms, step.derived)
    marks = [words for flag, words in _MARKS.items() if getattr(step, flag)]
    parts = [step.kind.capitalize(), step.name, outcome_of(step), waited, took, *marks]
    return f"{level} {_inline(' · '.join(filter(None, parts)))}"


def _drawn(drawing: Drawing) -> Iterator[str]:
    if drawing.plan:
        yield _quoted(drawing.plan)
    for question in drawing.questions:
        yield from _question(question)
    if drawing.todos:
        yield from _todos(drawing.todos)


def _question(question: Question) -> Iterator[str]:
    yield f"**{_inline(question.text)}**"
    lines = []
    for option in question.options:
        lines.append(_ticked(option.is_chosen, f"{option.label}: {option.description}".removesuffix(": ")))
    if lines:
        yield "\n".join(lines)
    for option in question.options:
        if option.preview:
            yield f"Preview of {_inline(option.label)}:\n\n{_fenced(option.preview)}"
    if question.own_words:
        yield f"Answer:\n\n{_fenced(question.own_words)}"


def _todos(todos: TodoList) -> Iterator[str]:
    """Write a whole list, or the one item that a call changed."""
    if todos.change:
        yield f"{_inline(todos.change)} ({todos.progress})"
    else:
        lines = []
        for item in todos.items:
            state = "" if item.status in ("pending", "completed") else f" ({item.state})"
            lines.append(_ticked(item.status == "completed", item.text + state))
        yield "\n".join(lines)
    if todos.note:
        yield _quoted(todos.note)


def _ticked(is_ticked: bool, text: str) -> str:
    return f"- [{'x' if is_ticked else ' '}] {_inline(text)}"


def _arguments(tool: str, arguments: object) -> Iterator[str]:
    if isinstance(arguments, str):
        yield _fenced(arguments)
        return
    if isinstance(arguments, dict) and verb_of(tool) is Verb.SHELL:
        commands = {name: arguments[name] for name in ("command", "cmd") if arguments.get(name)}
        yield from (_fenced(target_of(Verb.SHELL, {name: command}), "sh") for name, command in commands.items())
        arguments = {name: value for name, value in arguments.items() if name not in commands}
    if arguments != {}:
        yield _fenced(json.dumps(arguments, ensure_ascii=False, indent=2), "json")


def _inline(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, 1 + max(map(len, _BACKTICKS.findall(text)), default=0))
    body = text.removesuffix("\n")
    return f"{fence}{language or 'text'}\n{body}\n{fence}"


def _quoted(text: str) -> str:
    """A model's Markdown stays Markdown, inside a quote that ends whatever it left open."""
    if is_too_much_to_parse(text) or "![" in text:
        return _fenced(text)
    quote = "\n".join(f"> {line}" if line else ">" for line in _LINE_END.split(text))
    if any(_is_risky(viewer.parse(quote), viewer) for viewer in _VIEWERS):
        return _fenced(text)
    return quote


def _is_risky(tokens: list[Token], viewer: MarkdownIt) -> bool:
    """Whether there is HTML, a link that is not to the web or a file, or nesting too deep for the parser to look at."""
    for token in tokens:
        address = str(token.attrs.get("href", "")).lower()
        if _SCHEME.match(address) and not address.startswith(LINK_STARTS):
            return True
        if token.type.startswith("html") or token.level >= viewer.options["maxNesting"] - 1:
            return True
        if token.children and _is_risky(token.children, viewer):
            return True
    return False
