import pytest
from django.template.loader import render_to_string

RAIL = 'aria-label="Sections"'


@pytest.mark.parametrize("path", ["/nowhere/", "/sessions/999/"])
def test_someone_signed_in_can_go_anywhere_from_a_missing_page(signed_in, path):
    response = signed_in.get(path)
    assert (response.status_code, RAIL in response.text, response.text.count("<h1>")) == (404, True, 1)


def test_a_stranger_sees_no_rail(client, db):
    response = client.get("/nowhere/")
    assert (response.status_code, RAIL in response.text) == (404, False)


def test_the_page_for_a_crash_needs_no_database():
    assert "<h1>Something went wrong</h1>" in render_to_string("500.html")


def test_a_viewer_who_is_refused_keeps_the_rail(client, viewer):
    client.force_login(viewer)
    response = client.get("/people/")
    assert (response.status_code, RAIL in response.text) == (403, True)
