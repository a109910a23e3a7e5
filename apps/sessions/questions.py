"""What an agent asked a person, with the options that it gave and the answer. All agents use much the same shape."""

from typing import Any, NamedTuple

from apps.sessions.content import Content
from apps.stores.reading.values import as_object, as_text
from apps.stores.records import ANSWERS


class Option(NamedTuple):
    label: str
    description: str
    preview: str
    is_chosen: bool


class Question(NamedTuple):
    text: str
    topic: str
    options: list[Option]
    own_words: str  # What the person answered beyond the options.

    @property
    def is_answered(self) -> bool:
        return bool(self.own_words) or any(option.is_chosen for option in self.options)


def questions_of(content: Content) -> list[Question]:
    """Read a call's questions. None if any has an unknown shape, or an answer belongs to none of them."""
    asked = as_object(content.arguments).get("questions")
    answers = content.facts.get(ANSWERS, {})
    if not isinstance(asked, list) or not isinstance(answers, dict):
        return []
    questions = []
    for fields in map(as_object, asked):
        question = _question(fields, answers)
        if not question:
            return []
        questions.append(question)
    if set(answers) - {question.text for question in questions}:
        return []
    return questions


def _question(fields: dict[str, Any], answers: dict[str, Any]) -> Question | None:
    text = as_text(fields.get("question"))
    offered = fields.get("options") or []
    if not text.strip() or not isinstance(offered, list):
        return None
    offered = [{"label": each} if isinstance(each, str) else as_object(each) for each in offered]
    labels = [as_text(each.get("label")) for each in offered]
    if not all(labels):
        return None
    chosen, own_words = _split_answer(answers.get(text), labels)
    options = []
    for label, each in zip(labels, offered, strict=True):
        preview = as_text(each.get("preview") or each.get("markdown"))
        options.append(Option(label, as_text(each.get("description")), preview, label in chosen))
    return Question(text, as_text(fields.get("header")), options, own_words)


def _split_answer(answer: Any, labels: list[str]) -> tuple[list[str], str]:
    """Part an answer into the labels that it picks and the rest. Several picks are a list, or joined by commas."""
    if isinstance(answer, list):
        given = list(map(str, answer))
        return given, "\n".join(each for each in given if each not in labels)
    written = "" if answer is None else str(answer)
    chosen = []
    rest = f"{written}, "
    while label := max((each for each in labels if rest.startswith(f"{each}, ")), key=len, default=""):
        chosen.append(label)
        rest = rest.removeprefix(f"{label}, ")
    if rest and len(chosen) == 1:  # "No, keep both" is a sentence, not a pick.
        return [], written
    return chosen, rest.removesuffix(", ")
