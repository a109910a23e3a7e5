"""A rubric's questions, and the text in which people write them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.text import slugify

from apps.lib.errors import Invalid
from apps.reviews.input_checks import typed_line

MAX_QUESTIONS = 20
MAX_OPTIONS = 9  # One digit each.
OFF_THE_SCALE = {"not applicable", "n/a", "cannot tell"}


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    options: tuple[str, ...]  # Best first.

    @property
    def key(self) -> str:
        """The same in every rubric that asks exactly this, so answers are pooled only where they mean the same."""
        digest = hashlib.sha256(json.dumps([self.text, self.options]).encode()).hexdigest()[:8]
        return f"{slugify(self.text)[:30] or 'question'}-{digest}"

    def value_of(self, answer: str) -> float | None:
        """From 1 for the first option to 0 for the last, in equal steps."""
        scale = [option for option in self.options if option.lower() not in OFF_THE_SCALE]
        return 1 - scale.index(answer) / (len(scale) - 1) if answer in scale and len(scale) > 1 else None


DEFAULT_QUESTIONS = (
    Question("Task done?", ("Yes", "Partly", "No")),
    Question("Checked its work?", ("Yes", "No", "Not applicable")),
)


def checked(questions: Sequence[Question]) -> list[Question]:
    if not 1 <= len(questions) <= MAX_QUESTIONS:
        raise Invalid("questions", f"Ask between 1 and {MAX_QUESTIONS} questions.")
    result: list[Question] = []
    for number, question in enumerate(questions, start=1):
        try:
            result.append(_checked(question, result))
        except Invalid as error:
            raise Invalid("questions", f"Question {number}: {error.message}") from None
    return result


def _checked(question: Question, earlier: list[Question]) -> Question:
    text = typed_line("questions", question.text, 200)
    options = tuple(typed_line("questions", option, 60) for option in question.options)
    if not 2 <= len(options) <= MAX_OPTIONS or len(set(options)) < len(options):
        raise Invalid("questions", f"Give 2 to {MAX_OPTIONS} different answers, as in “Task done? | Yes | No”.")
    if any("|" in part for part in (text, *options)):
        raise Invalid("questions", "The sign | only separates answers.")
    if text in (other.text for other in earlier):
        raise Invalid("questions", "It is asked twice.")
    return Question(text, options)


def from_text(text: str) -> list[Question]:
    lines = (line.strip().strip("|").split("|") for line in text.splitlines() if line.strip())
    return [Question(question, tuple(options)) for question, *options in lines]


def as_text(questions: Sequence[Question]) -> str:
    return "\n".join(" | ".join([question.text, *question.options]) for question in questions)
