import html
import re

import pytest

from apps.configs.models import Entry


@pytest.mark.parametrize(
    "path",
    ["/configs/", "/configs/?q=REVIEW", "/configs/?show=unused", "/configs/?show=deleted", "/skills/?q=sql&source={}"],
)
def test_it_answers_with_the_entries_that_the_page_shows(signed_in, crab, claude, path):
    deleted = Entry.objects.get(name="files")
    signed_in.post(deleted.url("delete"), {"revision": deleted.revision})
    page = signed_in.get(path.format(crab.pk))
    shown = sorted(row.entry.pk for _, rows in page.context["groups"] for row in rows)

    link = html.unescape(re.search(r'href="([^"]+)"><svg[^>]*><path[^>]*></svg>API<', page.text)[1])

    assert sorted(entry["id"] for entry in signed_in.get(link).json()["items"]) == shown
    assert 0 < len(shown) < Entry.objects.count()
