"""A test client whose pages are free of their templates' layout, so that a test can look for a phrase."""

import re

import django.test

_KEPT = re.compile(r"(<pre\b.*?</pre>|<textarea\b.*?</textarea>)", re.DOTALL)
_BREAK = r"[ ]*\n\s*"
_BLOCK = r"</?(?:div|p|ul|ol|li|dl|dt|dd|table|thead|tbody|tfoot|tr|td|th|option)\b"


def unwrapped(html):
    """Join a page's lines as a browser does. A break at the inner edge of an element, or beside a block, is nothing."""
    parts = _KEPT.split(html)
    for index in range(0, len(parts), 2):
        text = re.sub(rf"{_BREAK}(?=</|>|{_BLOCK})", "", parts[index])
        text = re.sub(rf"(<\w[^<>]*>){_BREAK}", r"\1", text)
        parts[index] = re.sub(_BREAK, " ", text)
    return "".join(parts)


class Client(django.test.Client):
    def request(self, **request):
        response = super().request(**request)
        is_page = response.get("Content-Type", "").startswith("text/html") and not response.streaming
        if is_page and "Content-Encoding" not in response and "Content-Disposition" not in response:
            response.content = unwrapped(response.content.decode())
        return response
