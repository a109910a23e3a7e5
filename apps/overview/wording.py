"""An overview's sentences, which are the same on the page, in the terminal and in the weekly post."""

from django.utils.dateformat import format as format_date
from django.utils.text import get_text_list

from apps.core.templatetags.formats import counted, money
from apps.overview.movement import Movement, WeekFinding
from apps.overview.report import Overview
from apps.overview.week import WEEK_DAYS, Week
from apps.usage.figures import Figures


def days_in_words(week: Week) -> str:
    last = format_date(week.last, "j M Y")
    if week.first == week.last:
        return last
    first = format_date(week.first, "j M" if week.first.year == week.last.year else "j M Y")
    return f"{first} to {last}"


def before_in_words(week: Week) -> str:
    if week.days == WEEK_DAYS:
        return "the week before"
    return "the day before" if week.days == 1 else f"the {week.days:,} days before"


def cost_in_words(spent: Figures) -> str:
    return money(spent.cost, spent.is_estimate)


def summary(overview: Overview) -> str:
    """Say how many sessions there were, what they shipped and what was spent."""
    shipped = overview.shipped
    sentences = []
    results = []
    if shipped.commits:
        results.append(counted(shipped.commits, "commit"))
    if shipped.pull_requests:
        results.append(counted(shipped.pull_requests, "pull request"))
    if results:
        sentences.append(f"{counted(overview.session_count, 'session')} led to {get_text_list(list(results), 'and')}.")
    elif overview.session_count:
        sentences.append(f"{counted(overview.session_count, 'session')}, with no commit on record.")
    else:
        sentences.append("No sessions in these days.")
    if overview.spent.cost is not None:
        sentences.append(_spending(overview))
    if overview.session_count and overview.has_few_sessions:
        sentences.append("That is too few sessions to show a pattern.")
    return " ".join(sentences)


def spread(finding: WeekFinding) -> str:
    """Say in how many sessions a finding was, and for one that is not new, in how many before."""
    sessions = counted(finding.tally.sessions, "session")
    if finding.movement == Movement.RISING:
        return f"{sessions}, up from {finding.sessions_before:,}"
    if finding.movement == Movement.ONGOING and finding.sessions_before:
        return f"{sessions}, {finding.sessions_before:,} before"
    return sessions


def _spending(overview: Overview) -> str:
    spent = overview.spent
    sentence = f"The cost was {cost_in_words(spent)}"
    if spent.unpriced_requests:
        sentence += f" ({spent.priced_requests:,} of {counted(spent.requests, 'request')} priced)"
    if overview.spent_before.cost is not None:
        sentence += f", against {cost_in_words(overview.spent_before)} {before_in_words(overview.week)}"
    return f"{sentence}."
