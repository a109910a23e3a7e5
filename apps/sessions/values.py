"""A call's arguments and a step's facts, as labelled text."""

import json
from typing import Any, NamedTuple

MAX_INLINE_WORDS = 6


class LabelledValue(NamedTuple):
    name: str
    text: str
    language: str = ""

    @property
    def is_block(self) -> bool:
        return "\n" in self.text or len(self.text) > 200


def labelled_values(fields: dict[str, Any]) -> list[LabelledValue]:
    return [labelled_value(name, value) for name, value in fields.items()]


def labelled_value(name: str, value: Any) -> LabelledValue:
    """Turn a JSON value into text with real newlines."""
    if isinstance(value, str):
        return LabelledValue(name, value)
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        is_few_words = len(value) <= MAX_INLINE_WORDS and all(item.isalnum() for item in value)
        return LabelledValue(name, (", " if is_few_words else "\n").join(value))
    one_line = json.dumps(value, ensure_ascii=False)
    if len(one_line) <= 80:
        return LabelledValue(name, one_line)
    return LabelledValue(name, json.dumps(value, ensure_ascii=False, indent=2), "json")
