"""A test client whose pages are free of their templates' layout, so that a test can look for a phrase."""

import re

import django.test

_KEPT = re.compile(r'<pre\b.*?</pre>|<textarea\b.*?</textarea>|\b(?:value|data-copy)="[^"]*"', re.DOTALL)
_KEPT_BREAK = "\ue000"  # A private-use character, which stands in while the rest is joined.
_BREAK = r"[ ]*\n\s*"
_BLOCK = r"</?(?:div|p|ul|ol|li|dl|dt|dd|table|thead|tbody|tfoot|tr|td|th|option)\b"


def unwrapped(html):
    """Join a page's lines as a browser does. A break at the inner edge of an element, or beside a block, is nothing."""
    text = _KEPT.sub(lambda kept: kept[0].replace("\n", _KEPT_BREAK), html)
    text = re.sub(rf"{_BREAK}(?=</|>|{_BLOCK})", "", text)
    text = re.sub(rf"(<\w[^<>]*>){_BREAK}", r"\1", text)
    return re.sub(_BREAK, " ", text).replace(_KEPT_BREAK, "\n")


class Client(django.test.Client):
    def request(self, **request):
        response = super().request(**request)
        is_page = response.get("Content-Type", "").startswith("text/html") and not response.streaming
        if is_page and "Content-Encoding" not in response and "Content-Disposition" not in response:
            response.content = unwrapped(response.content.decode())
        return response
