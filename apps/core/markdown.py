"""Untrusted Markdown as safe HTML."""

import html
import re

import comrak
import nh3
from django.utils.safestring import SafeString, mark_safe

from apps.core.colouring import highlight

MAX_MARKDOWN_CHARACTERS = 200_000
MAX_TABLE_CELLS = 100_000

_EXTENSIONS = comrak.ExtensionOptions()
_EXTENSIONS.table = _EXTENSIONS.strikethrough = _EXTENSIONS.autolink = True
_RENDERING = comrak.RenderOptions()
_RENDERING.escape = _RENDERING.hardbreaks = True
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img", "area", "map"},
    attributes={"a": {"href", "title"}, "code": {"class"}, "ol": {"start"}, "td": {"align"}, "th": {"align"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)
_IMAGE = re.compile(r'<img src="([^"]*)" alt="([^"]*)"[^>]*>')
_EMPTY_HEAD = re.compile(r'<th(?: align="\w+")?></th>')  # It heads nothing, and a screen reader would announce it.
_FENCED = re.compile(r'<pre><code class="language-([\w+#.-]{1,30})">([^<]*)</code></pre>')


def render_markdown(text: str) -> SafeString:
    """HTML in the text stays text, and an image is named but never loaded."""
    if len(text) > MAX_MARKDOWN_CHARACTERS or _most_cells(text) > MAX_TABLE_CELLS:
        return mark_safe(f'<pre tabindex="0">{html.escape(text)}</pre>')
    markup = comrak.render_markdown(text, extension_options=_EXTENSIONS, render_options=_RENDERING)
    if "<img" in markup:
        markup = _IMAGE.sub(lambda image: f"<code>![{image[2]}]({image[1][:200]})</code>", markup)
    markup = _EMPTY_HEAD.sub("<td></td>", _CLEANER.clean(markup))
    markup = _FENCED.sub(lambda code: f"<pre><code>{highlight(html.unescape(code[2]), code[1])}</code></pre>", markup)
    # Whatever scrolls sideways must be reachable by keyboard.
    return mark_safe(markup.replace("<pre>", '<pre tabindex="0">').replace("<table>", '<table tabindex="0">'))


def _most_cells(text: str) -> int:
    """A table's short rows are filled up to the width of its head, so a small text can make millions of cells."""
    blocks = (block.splitlines() for block in text.split("\n\n") if "|" in block)
    return sum(len(lines) * max(line.count("|") for line in lines) for lines in blocks)
