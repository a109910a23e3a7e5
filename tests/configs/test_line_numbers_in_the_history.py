import re

from apps.configs.models import Entry


def changed_lines(page):
    return re.findall(r'<tr class="(added|removed)"><td class="line">(\d*)<', page.text)


def test_the_markdown_is_numbered_and_the_keys_are_not(signed_in, desk, claude):
    desk.patch("skills", "notes", description="Keeps notes.", body="# Notes\n\nOne\nTwo\n")
    desk.patch("skills", "notes", description="Files notes.", body="# Notes\n\nOne\nThree\n")

    page = signed_in.get(Entry.objects.get(name="notes").url("history"))

    assert changed_lines(page) == [("removed", ""), ("added", ""), ("removed", "4"), ("added", "4")]


def test_a_review_with_the_file_out_of_reach_has_no_numbers(signed_in, desk, crab):
    desk.patch("agents", "reviewer", max_iterations=25)
    crab.root.rename(crab.root.with_name("moved"))

    page = signed_in.get(Entry.objects.get(name="reviewer", kind="agent").get_absolute_url(), {"restore": 1})

    assert changed_lines(page) == [("removed", ""), ("added", "")]
