"""Reading a page's HTML as a person would."""

import html
import re


def words_of(markup):
    """The text, with single spaces."""
    return " ".join(html.unescape(re.sub(r"<title>.*?</title>|<[^>]*>", " ", markup)).split())


def steps_in(page):
    """The HTML of a transcript's steps."""
    return page.partition('id="transcript"')[2]


def rows_in(page):
    """What each row of a transcript says."""
    return [words_of(row) for row in re.findall(r'<summary class="step-row.*?</summary>', page, re.DOTALL)]


def body_of(client, session, key, **parameters):
    """What a row fetches when it is opened."""
    url = f"{session.get_absolute_url()}step/body/"
    return client.get(url, {"step": key, **parameters}, headers={"HX-Request": "true"}).text
