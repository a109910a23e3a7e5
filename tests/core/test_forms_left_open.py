import pytest

from apps.sources.managing import change_source
from tests.support.forms import form_with
from tests.support.stores import import_store


@pytest.fixture
def source(sample, admin):
    return import_store(sample("arc-llama/typical"), "arc-llama", owner=admin, visibility="team")


def test_a_form_changes_only_what_was_changed_in_it(signed_in, admin, source):
    address = f"/sources/{source.pk}/"
    form = form_with("name", signed_in.get(address))
    change_source(source, by=admin, visibility="private", writable=True)

    signed_in.post(address, form | {"name": "Renamed"})

    source.refresh_from_db()
    assert (source.name, source.visibility, source.writable) == ("Renamed", "private", True)


def test_a_field_that_someone_else_changed_too_is_replaced_only_on_a_second_save(signed_in, admin, source):
    address = f"/sources/{source.pk}/"
    form = form_with("name", signed_in.get(address))
    change_source(source, by=admin, visibility="private")

    answer = signed_in.post(address, form | {"visibility": "totals"})

    source.refresh_from_db()
    assert source.visibility == "private"
    assert "Someone has changed this to “Private” meanwhile" in answer.text

    signed_in.post(address, form_with("name", answer))
    source.refresh_from_db()
    assert source.visibility == "totals"
