"""The Shape strip as SVG: small in a row of the list, and wide on a session's pages."""

from collections.abc import Iterable
from itertools import groupby

from django.utils.safestring import SafeString, mark_safe

from apps.core.templatetags.formats import fill
from apps.sessions import shape
from apps.sessions.links import session_url
from apps.sessions.models import Session

FLAT_LEVEL = 4  # Of 9, where the context size is unknown. A mere line would look like a fault.
CROSS_PITCH, PHONE_WIDTH = 8, 358  # In pixels.
_MARKS = {shape.FAILURE: "failure", shape.COMPACTION: "compaction"}


def shape_strip(session: Session) -> SafeString:
    """96 by 16 px. A short session's columns are wider, up to a limit, so that length still shows."""
    columns = shape.decode_shape(session.shape)
    width = min(4.0, shape.COLUMNS / max(1, len(columns)))
    middles = [(at + 0.5) * width for at in range(len(columns))]
    failures = (round(x) for x, (_, mark) in zip(middles, columns, strict=True) if mark == shape.FAILURE)
    # Crosses sit on whole pixels, apart from each other and with no bar behind them, or they blur.
    crossed = _spaced((min(max(x, 2), 94) for x in failures), CROSS_PITCH)
    cleared = {x + offset for x in crossed for offset in range(-3, 4)}
    levels = (
        (level or FLAT_LEVEL) if mark == shape.PLAIN and int(x) not in cleared else 0
        for x, (level, mark) in zip(middles, columns, strict=True)
    )
    bars, crosses, at = [], [f"M{x - 2} 10l4 5m0-5l-4 5" for x in crossed], 0
    for level, run in groupby(levels):
        count, height = len(list(run)), round(level * 16 / 9)
        if level:
            bars.append(f"M{at * width:.4g} 16v-{height}h{count * width:.4g}v{height}z")
        at += count
    markup = '<svg class="shape" viewBox="0 0 96 16" role="img" aria-label="{} steps"><path d="{}"/>'
    markup += '<path class="crosses" d="{}"/></svg>'
    return fill(markup, session.step_count, "".join(bars), "".join(crosses))


def shape_links(session: Session, query: str) -> SafeString:
    """The wide strip's columns, in percent of its size. Each links to its steps, and keeps `query`."""
    columns, url = shape.decode_shape(session.shape), session_url(session.pk)
    width, links = 100 / max(1, len(columns)), []
    link = '<a href="{}shape/{}/{}" tabindex="-1" class="{}"><title>{}</title>{}</a>'
    for at, (level, sign) in enumerate(columns):
        mark, x, middle = _MARKS.get(sign, ""), f"{at * width:.3f}%", f"{(at + 0.5) * width:.3f}%"
        place, height = f'x="{x}" width="{width:.3f}%"', (level or FLAT_LEVEL) * 10
        drawing = f'<rect class="reach" {place} height="100%"/>'
        if sign == shape.COMPACTION:
            drawing += f'<line x1="{middle}" x2="{middle}" y2="100%"/>'
        else:
            drawing += f'<rect {place} y="{100 - height}%" height="{height}%"/>'
        title = f"Go to this {mark}" if mark else "Go here. Height is context size"
        links.append(fill(link, url, at, query, mark, title, SafeString(drawing)))
    # The crosses come last, since on a phone one is wider than its column. There the crowded ones are left out.
    failures = [at for at, (_, sign) in enumerate(columns) if sign == shape.FAILURE]
    roomy = set(_spaced(failures, CROSS_PITCH * len(columns) / PHONE_WIDTH))
    cross = '<svg x="{:.3f}%" y="100%"{}><path d="M-2.5-9l5 5m0-5l-5 5"/></svg>'
    crosses = [cross.format((at + 0.5) * width, ' class="crowded"' * (at not in roomy)) for at in failures]
    return mark_safe("".join([*links, *crosses]))


def _spaced(places: Iterable[int], gap: float) -> list[int]:
    """Without each that is closer than `gap` to the last one kept."""
    kept: list[int] = []
    for place in places:
        if not kept or place - kept[-1] >= gap:
            kept.append(place)
    return kept
