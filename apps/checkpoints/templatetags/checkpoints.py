from typing import Any

from django import template

from apps.checkpoints.comparison import MAX_VALUE_CHARACTERS, indented
from apps.checkpoints.models import Checkpoint

register = template.Library()


@register.filter
def readable(value: Any) -> str:
    text = value if isinstance(value, str) else indented(value)
    return text if len(text) <= MAX_VALUE_CHARACTERS else f"{text[:MAX_VALUE_CHARACTERS]}…"


@register.filter
def doing(checkpoint: Checkpoint) -> str:
    """What made a checkpoint: the nodes that ran, or a person's edit or fork."""
    made_by = {"update": "state edited", "fork": "forked", "input": "input"}.get(checkpoint.source)
    return made_by or ", ".join(checkpoint.completed_tasks or checkpoint.next_nodes) or checkpoint.source


@register.filter
def named(checkpoint: Checkpoint) -> str:
    """Steps restart in every run, so the position tells checkpoints apart."""
    return f"#{checkpoint.position} {' / '.join([*checkpoint.namespace, doing(checkpoint)])}"
