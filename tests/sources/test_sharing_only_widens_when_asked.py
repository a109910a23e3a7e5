import io

import pytest
from django.core.management import call_command

from apps.accounts.people import add_user
from apps.lib.errors import Invalid
from apps.purge.removal import purge_session, purge_source
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.forms import form_with
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db


@pytest.fixture
def work(store):
    """The folder of one project, in a store that has another."""
    Transcript(store, "diary", cwd="/home/dev/diary").prompt("Dear diary")
    return Transcript(store, "work", cwd="/home/dev/work").prompt("Fix the cart").path.parent


def run_import(*arguments):
    output = io.StringIO()
    call_command("import", *arguments, stdout=output, stderr=output)
    return output.getvalue()


def sharing():
    return list(Source.objects.order_by("path").values_list("visibility", "owner__username"))


def add_page(folder):
    return f"/sources/add/?folder={folder}"


def test_alone_a_store_is_for_the_team_and_says_so(admin, store, work):
    assert "Everyone with an account here can read it." in run_import(store)
    assert sharing() == [("team", None)]


def test_with_a_colleague_every_way_of_adding_is_private(api, signed_in, reviewer, tmp_path):
    for name in "abc":
        Transcript(tmp_path / name).prompt("Hello")

    printed = run_import(tmp_path / "a")
    [added] = api.call("POST", "/sources", {"folder": str(tmp_path / "b")}).json()
    form = form_with("stores", signed_in.get(add_page(tmp_path / "c")))
    page = signed_in.post(add_page(tmp_path / "c"), form, follow=True).text

    assert sharing() == [("private", "admin")] * 3
    assert all("Only admin can read it." in said for said in (printed, added["who_reads"], page))


@pytest.mark.parametrize("is_a_source", [False, True])
@pytest.mark.parametrize("option", ["--visibility=team", "--visibility=totals", "--owner=reviewer"])
def test_naming_one_project_never_shares_the_others(admin, reviewer, store, work, option, is_a_source):
    if is_a_source:
        run_import(store)
    before = sharing()

    with pytest.raises(Invalid, match=f"To share all of it, name {store} itself"):
        run_import(work, option)

    assert sharing() == before
    assert Api(reviewer).items("/sessions") == []


def test_the_page_and_the_api_refuse_to_share_a_part_too(api, signed_in, store, work):
    form = form_with("stores", signed_in.get(add_page(work)))

    page = signed_in.post(add_page(work), form | {"visibility": "team"})
    answer = api.call("POST", "/sources", {"folder": str(work), "visibility": "team"})

    assert (form["visibility"], page.status_code, answer.status_code, sharing()) == ("private", 422, 422, [])
    assert "can only be shared whole" in page.text


def test_a_part_is_private_even_for_someone_alone(admin, work):
    assert "none of it is shared" in run_import(work)
    assert sharing() == [("private", "admin")]


def test_only_naming_that_very_store_widens_a_source(admin, tmp_path, store, work):
    run_import(store, "--visibility=private")
    Transcript(tmp_path / "other").prompt("Hello")

    run_import(store)
    assert "is shared as it was" in run_import(tmp_path, "--visibility=team")
    with pytest.raises(Invalid):
        run_import(store / "projects", "--visibility=team")
    assert sharing() == [("private", "admin"), ("team", None)]

    run_import(store, "--visibility=team")
    assert sharing() == [("team", "admin"), ("team", None)]


def test_a_store_around_a_private_one_is_private_too(admin, tmp_path):
    for path in ("loose/outer.jsonl", "loose/inner/inner.jsonl"):
        transcript = Transcript(tmp_path, path[-11:-6])
        transcript.path = tmp_path / path
        transcript.prompt("Hello")
    import_store(tmp_path / "loose/inner", owner=admin, visibility="private")

    run_import(tmp_path / "loose")

    assert sharing() == [("private", "admin")] * 2


def test_saving_a_visibility_says_who_can_now_read(signed_in, admin, store, work):
    route = f"/sources/{import_store(store, owner=admin).pk}/"
    form = form_with("visibility", signed_in.get(route))

    page = signed_in.post(route, form | {"visibility": "totals"}, follow=True).text

    assert "saved. Only admin can read it. Everyone else sees its totals." in page


def test_a_form_whose_fields_were_withdrawn_meanwhile_claims_no_success(signed_in, reviewer, store, work):
    source = import_store(store, owner=reviewer)
    form = form_with("name", signed_in.get(f"/sources/{source.pk}/"))
    Api(reviewer).call("PATCH", f"/sources/{source.pk}", {"visibility": "totals"})

    page = signed_in.post(f"/sources/{source.pk}/", form | {"name": "Renamed"})

    assert (page.status_code, "Nothing was saved" in page.text) == (422, True)


@pytest.fixture
def purged(admin, tmp_path, store, work):
    """A private store that was purged after its diary was, beside one that was never added."""
    source = import_store(store, owner=admin, visibility="private")
    purge_session(source.sessions.get(native_id="diary"), by=admin)
    purge_source(source, by=admin)
    Transcript(tmp_path / "other").prompt("Hello")


def test_naming_the_parent_leaves_a_purged_store_out(purged, api, tmp_path):
    assert "was purged, so it was left out" in run_import(tmp_path)
    assert api.call("POST", "/sources", {"folder": str(tmp_path)}).status_code == 409
    assert [source.root.name for source in Source.objects.all()] == ["other"]


def test_a_purged_store_returns_as_private_as_it_was_and_without_its_purged_sessions(purged, api, store):
    assert "is added again" in run_import(store)

    assert sharing() == [("private", "admin")]
    assert [session["native_id"] for session in api.items("/sessions")] == ["work"]


def test_add_source_ticks_each_store_but_the_purged_one(purged, signed_in, tmp_path, store):
    page = signed_in.get(add_page(tmp_path))
    form = form_with("stores", page)

    assert form["stores"] == f"claude-code:{tmp_path / 'other'}"
    assert ("Purged earlier" in page.text, "Dear diary" in page.text) == (True, False)
    assert "Choose at least one store" in signed_in.post(add_page(tmp_path), form | {"stores": []}).text
    signed_in.post(add_page(tmp_path), form | {"stores": f"claude-code:{store}"})
    assert Source.objects.get().root == store


def test_another_admin_cannot_read_a_purged_private_store_by_adding_it(purged, store):
    other = Api(add_user("other", "admin"))

    assert other.call("POST", "/sources", {"folder": str(store), "owner": "other"}).status_code == 422
    assert other.items("/sessions") == []
