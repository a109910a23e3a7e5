"""An effect in words. They say what came after a revision, and never what caused it."""

from django.utils.text import get_text_list

from apps.configs.uses import is_recorded
from apps.core.templatetags.formats import UNKNOWN, counted, duration, money
from apps.effect.comparing import MIN_SESSIONS, Comparison, Outcome, Unit
from apps.effect.report import Effect

OUTCOMES = {
    Outcome.TOO_FEW: "Too few to tell",
    Outcome.UNCLEAR: "No clear change",
    Outcome.HIGHER: "Higher after",
    Outcome.LOWER: "Lower after",
}


def answer(effect: Effect) -> str:
    """Say in one sentence what came after the revision."""
    revision = effect.after.revision
    number = revision.number
    if not effect.before:
        return f"Revision {number} is the first on record, so there is nothing to compare it with."
    if not is_recorded(revision.entry):
        return f"This store does not record which sessions used this {revision.entry.noun}."
    changes = [_change(each, effect.cost_is_estimate) for each in effect.comparisons if each.is_change]
    if changes:
        return f"After revision {number}, {get_text_list(list(changes), 'and')}."
    sizes = f"{counted(effect.before_count, 'session')} before revision {number} and {effect.after_count:,} after"
    if min(effect.before_count, effect.after_count) < MIN_SESSIONS:
        return f"Too few to tell: {sizes}, and it takes {MIN_SESSIONS} a side."
    if all(each.outcome == Outcome.TOO_FEW for each in effect.comparisons):
        return f"Too few to tell: of {sizes}, nothing is known for {MIN_SESSIONS} a side."
    return f"No clear change between {sizes}."


def figure(value: float | None, unit: Unit, estimated: bool = False) -> str:
    if value is None:
        return UNKNOWN
    if unit == Unit.SCORE:
        return f"{value * 100:.0f}"
    if unit == Unit.SHARE:
        return "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}"
    if unit == Unit.MS:
        return duration(value)
    if 50 <= value < 99_950:  # Whole cents would hide a change between cheap sessions.
        decimals = 3 if value >= 9_950 else 4
        return f"{'~' if estimated else ''}${value / 1e6:.{decimals}f}"
    return money(round(value), estimated)


def _change(comparison: Comparison, estimated: bool) -> str:
    measure = comparison.measure
    subject = f"the score for “{measure.label}”" if measure.unit == Unit.SCORE else f"the {measure.label.lower()}"
    verb = "rose" if comparison.outcome == Outcome.HIGHER else "fell"
    before = figure(comparison.before.value, measure.unit, estimated)
    after = figure(comparison.after.value, measure.unit, estimated)
    return f"{subject} {verb} from {before} to {after}"
