import pytest

from apps.accounts.team import change_person
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.forms import form_with
from tests.support.stores import import_store


@pytest.fixture
def left(admin, reviewer, tmp_path):
    """`left(visibility)` is a source whose owner has been deactivated. Its name, path and text say "hush"."""

    def leave(visibility):
        Transcript(tmp_path / "hush").prompt("hush now")
        source = import_store(tmp_path / "hush", owner=reviewer, visibility=visibility)
        change_person(reviewer, by=admin, is_active=False)
        return source

    return leave


def test_an_admin_purges_a_private_one_without_reading_any_of_it(left, signed_in, api, reviewer):
    source = left("private")
    settings = signed_in.get(f"/sources/{source.pk}/")
    seen = [settings, signed_in.get("/sources/"), signed_in.get("/sources/?format=csv")]
    seen += [api.call("GET", route) for route in ("/sources", "/sessions", f"/people/{reviewer.pk}/sources")]
    seen.append(api.call("PATCH", f"/sources/{source.pk}", {"retention_days": 36_000}))
    assert [each["id"] for each in api.items(f"/people/{reviewer.pk}/sources")] == [source.pk]

    form = form_with("confirmation", settings) | {"confirmation": "purge"}
    seen += [signed_in.post(f"/sources/{source.pk}/purge/", form, follow=True), api.call("GET", "/audit")]

    assert not Source.objects.exists()
    assert [(answer.status_code, b"hush" in answer.getvalue()) for answer in seen] == [(200, False)] * len(seen)


def test_an_admin_narrows_one_and_cannot_widen_it_or_take_it_over(left, api):
    route = f"/sources/{left('team').pk}"
    changes = [{"visibility": "totals"}, {"visibility": "team"}, {"owner": "admin"}, {"visibility": "private"}]

    assert [api.call("PATCH", route, change).status_code for change in changes] == [200, 403, 403, 200]
    assert Source.objects.values_list("visibility", "owner__username").get() == ("private", "reviewer")


def test_saving_its_settings_keeps_its_owner(left, signed_in, reviewer):
    route = f"/sources/{left('team').pk}/"

    signed_in.post(route, form_with("name", signed_in.get(route)) | {"visibility": "private"})

    assert Source.objects.values_list("visibility", "owner").get() == ("private", reviewer.pk)


def test_nobody_else_learns_of_it(left, client, viewer):
    source = left("private")
    client.force_login(viewer)

    assert "reviewer" not in client.get("/sources/").text
    assert Api(viewer).call("POST", f"/sources/{source.pk}/purge").status_code == 404
