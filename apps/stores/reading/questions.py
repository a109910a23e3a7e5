"""Keeping a person's answers with the call that asked. Stores key them by a question's id, place or text."""

from collections.abc import Callable
from typing import Any

from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_list, as_objects, as_text, dig
from apps.stores.records import ANSWERS, Step


def note_answers(call: Step, answer_to: Callable[[int, Object], Any]) -> None:
    """Set a call's answers. Given a question and its place, `answer_to` returns a text or a list of texts."""
    answers = {}
    for place, question in enumerate(as_objects(dig(call.arguments, "questions"))):
        given = answer_to(place, question)
        texts = [text for text in as_list(given) or [given] if as_text(text)]
        if texts:
            answers[as_text(question.get("question"))] = texts[0] if len(texts) == 1 else texts
    if answers:
        call.facts[ANSWERS] = answers
