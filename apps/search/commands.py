"""Finding the shell calls that ran a command, and not those that only mention it."""

from django.db.models import Q
from django.db.models.expressions import RawSQL

from apps.core.bulk import in_batches, select_each
from apps.lib.shell.patterns import Pattern
from apps.search.engines import Span, engine
from apps.search.words import fold, words_in
from apps.sessions.content import Content
from apps.sessions.models import Body, Step, calls_that
from apps.stores.calls import Verb, command_of

_VERSIONED = ("python", "pip")  # The index has these as they were typed, such as `python3`.


def calls_running(typed: str, span: Span) -> Q:
    """Select the calls. A call's label settles most, and the lines of the other candidates are parsed."""
    pattern = Pattern(typed)
    words = _whole_words(pattern)
    verdicts: dict[str, bool] = {}
    found = []
    unsettled = {}
    for pk, tool, label in _candidates(words, span):
        if label not in verdicts:
            verdicts[label] = pattern.is_in_label(label)
        if verdicts[label]:
            found.append(pk)
        else:
            unsettled[pk] = tool
    for pk, packed in select_each(Body, "packed_content", list(unsettled)):
        line = command_of(unsettled[pk], Content.unpacked(packed).arguments)
        folded = fold(line)
        if all(word in folded for word in words) and pattern.is_in_line(line):
            found.append(pk)
    # There can be more ids than a statement takes parameters.
    return Q(pk__in=RawSQL(", ".join(map(str, found or [0])), ()))


def _whole_words(pattern: Pattern) -> list[str]:
    """List the words that the index has for any call that matches."""
    literal = [word for word in pattern.words if "*" not in word and word not in _VERSIONED]
    return [word[0] for word in words_in(fold(" ".join(literal)))]


def _candidates(words: list[str], span: Span) -> list[tuple[int, str, str]]:
    calls = Step.objects.filter(calls_that(Verb.SHELL)).values_list("pk", "name", "command")
    if not words:
        return list(calls.filter(id__range=span))
    ids = list(engine().holding_all(words, span))
    return [call for some in in_batches(ids) for call in calls.filter(pk__in=some)]
