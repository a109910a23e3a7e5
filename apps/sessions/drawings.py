"""Calls that are drawn as what they are, in place of their arguments: a plan, questions or a to-do list."""

from collections.abc import Sequence
from typing import NamedTuple

from apps.core.templatetags.formats import counted
from apps.sessions.content import Content
from apps.sessions.models import Step
from apps.sessions.questions import Question, questions_of
from apps.sessions.todos import TodoList
from apps.stores.asks import plan_heading
from apps.stores.calls import plan_of, verb_of
from apps.stores.records import Kind, Status, Verb


class Drawing(NamedTuple):
    gist: str  # These two are for its row.
    figure: str = ""
    starts_open: bool = True
    stands_for_output: bool = True  # False where only the output says what the person answered.
    plan: str = ""  # One of these three is set.
    questions: Sequence[Question] = ()
    todos: TodoList | None = None


def drawing_of(step: Step, content: Content, todos: TodoList | None) -> Drawing | None:
    """Return how to draw a call. None if it failed or has an unknown shape, and is better shown as recorded."""
    if step.kind != Kind.CALL or step.status == Status.FAILED:
        return None
    verb = verb_of(step.name)
    if plan := plan_of(verb, content.arguments):
        lines = counted(plan.count("\n") + 1, "line")
        return Drawing(plan_heading(plan), lines, stands_for_output=step.status != Status.UNKNOWN, plan=plan)
    if verb is Verb.QUESTION and (questions := questions_of(content)):
        is_settled = step.status == Status.DENIED or any(question.is_answered for question in questions)
        return Drawing(questions[0].text, stands_for_output=is_settled, questions=questions)
    if todos:
        progress = "" if todos.is_addition else todos.progress
        return Drawing(todos.gist, progress, todos.is_new, todos=todos)
    return None
