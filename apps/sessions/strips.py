"""The Shape strip as SVG: small in a row of the list, and wide on a session's pages."""

from itertools import groupby

from django.utils.safestring import SafeString, mark_safe

from apps.core.templatetags.formats import fill
from apps.sessions import shape
from apps.sessions.links import session_url
from apps.sessions.models import Session

FLAT_LEVEL = 4  # Of 9, where the context size is unknown. A mere line would look like a fault.
_MARKS = {shape.FAILURE: "failure", shape.COMPACTION: "compaction"}


def shape_strip(session: Session) -> SafeString:
    """96 by 16 px. A short session's columns are wider, up to a limit, so that length still shows."""
    columns = shape.decode_shape(session.shape)
    width = min(4.0, shape.COLUMNS / max(1, len(columns)))
    bars, crosses, at, last_cross = [], [], 0, -shape.COLUMNS * 1.0
    for (level, mark), run in groupby(columns):
        count, height = len(list(run)), round((level or FLAT_LEVEL) * 16 / 9)
        if mark == shape.PLAIN:
            bars.append(f"M{at * width:.4g} 16v-{height}h{count * width:.4g}v{height}z")
        for column in range(at, at + count) if mark == shape.FAILURE else ():
            if (x := min(max((column + 0.5) * width - 2, 0.5), 91.5)) - last_cross >= 6:
                crosses.append(f"M{x:.4g} 10l4 5m0-5l-4 5")
                last_cross = x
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
        size = f'width="{width:.3f}%" height="100%"'
        drawing = f'<rect class="reach" x="{x}" {size}/>'
        if sign == shape.COMPACTION:
            drawing += f'<line x1="{middle}" x2="{middle}" y2="100%"/>'
        else:
            drawing += f'<rect x="{x}" y="{100 - (level or FLAT_LEVEL) * 10}%" {size}/>'
        if sign == shape.FAILURE:
            drawing += f'<svg x="{middle}" y="100%"><path d="M-2.5-9l5 5m0-5l-5 5"/></svg>'
        title = f"Go to this {mark}" if mark else "Go here. Height is context size"
        links.append(fill(link, url, at, query, mark, title, SafeString(drawing)))
    return mark_safe("".join(links))
