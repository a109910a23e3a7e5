"""An overview as headed lists of lines, for the terminal and the weekly post."""

from typing import NamedTuple

from apps.effect.templatetags.effect import change_url
from apps.overview.config_changes import effect_in_words
from apps.overview.report import Overview
from apps.overview.wording import spread


class Line(NamedTuple):
    name: str
    path: str  # Of its page.
    remark: str


def outline_of(overview: Overview) -> dict[str, list[Line]]:
    """Return the lines under each heading that has some."""
    findings = []
    for each in overview.findings:
        remark = f"{each.movement.label}: {spread(each)}"
        findings.append(Line(each.tally.title, each.url, remark))
    picks = []
    for pick in overview.picks:
        remark = "; ".join(reason.text for reason in pick.reasons)
        picks.append(Line(pick.session.title, pick.session.get_absolute_url(), remark))
    changes = []
    for revision in overview.changes:
        changes.append(Line(revision.name, change_url(revision), effect_in_words(revision, overview.week.user)))
    shipped = [Line(f"{item.name} {item.title}".strip(), item.page_url, "") for item in overview.shipped.latest]
    sections = {"Findings": findings, "Sessions to read": picks, "Config changes": changes, "Shipped": shipped}
    return {heading: lines for heading, lines in sections.items() if lines}
