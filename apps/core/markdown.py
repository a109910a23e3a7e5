"""Untrusted Markdown as safe HTML."""

from collections.abc import Sequence
from html import escape
from typing import Any

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from apps.core.colouring import highlight

MAX_MARKDOWN_CHARACTERS = 200_000
MAX_BRACKETS = 5_000
MAX_TABLE_CELLS = 100_000
LINK_STARTS = ("http://", "https://", "mailto:")
SHOWN_ADDRESS_CHARACTERS = 200


def render_markdown(text: str) -> SafeString:
    """HTML in the text stays text, and an image is named but never loaded."""
    if is_too_much_to_parse(text):
        return mark_safe(f'<pre tabindex="0">{escape(text)}</pre>')
    return SafeString(_MARKDOWN.render(text))


def is_too_much_to_parse(text: str) -> bool:
    """Whether parsing could take more than a moment. Each `[` makes the parser look ahead for a link."""
    return len(text) > MAX_MARKDOWN_CHARACTERS or text.count("[") > MAX_BRACKETS or _most_cells(text) > MAX_TABLE_CELLS


def _most_cells(text: str) -> int:
    """A table's short rows are filled up to the width of its head, so a small text can make millions of cells."""
    cells = 0
    for block in text.split("\n\n"):
        if "|" in block:
            lines = block.splitlines()
            cells += len(lines) * max(line.count("|") for line in lines)
    return cells


class Renderer(RendererHTML):
    """Each method renders the token of its name. Whatever scrolls sideways gets a `tabindex`, for the keyboard."""

    def fence(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        block = tokens[index]
        language = block.info.strip().partition(" ")[0]
        code = highlight(block.content, language) if language else escape(block.content)
        return f'<pre tabindex="0"><code>{code}</code></pre>\n'

    def code_block(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        return self.fence(tokens, index)

    def image(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        image = tokens[index]
        address = str(image.attrs["src"])[:SHOWN_ADDRESS_CHARACTERS]
        return f"<code>![{escape(image.content)}]({escape(address)})</code>"

    def link_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """Agents also link to files by their paths, which lead nowhere here. Those show on hover."""
        address = str(tokens[index].attrs["href"])
        if address.lower().startswith(LINK_STARTS):
            return f'<a href="{escape(address)}" rel="noopener noreferrer nofollow">'
        return f'<a title="{escape(address)}">'

    def table_open(self, *_: Any) -> str:
        return '<table tabindex="0">\n'

    def td_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        return f"<td{_alignment(tokens[index])}>"

    def th_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """An empty head cell heads nothing, and a screen reader would announce it."""
        opening, text, closing = tokens[index : index + 3]
        if not text.content:
            closing.tag = "td"
        return f"<{closing.tag}{_alignment(opening)}>"


def _alignment(cell: Token) -> str:
    """As an attribute, because the content security policy allows no inline style."""
    if style := cell.attrGet("style"):
        return f' align="{str(style).removeprefix("text-align:")}"'
    return ""


_MARKDOWN = MarkdownIt("js-default", {"breaks": True, "linkify": True, "maxNesting": 30}, renderer_cls=Renderer)
# Otherwise every file name that ends like a country's domain, such as setup.py, would become a link.
_MARKDOWN.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # type: ignore[union-attr]
