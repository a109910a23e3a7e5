import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from apps.lib.errors import NotFound
from apps.repositories import shipped
from apps.repositories.jobs import link_commits, read_repositories
from apps.repositories.models import Commit
from apps.sessions.models import Session
from tests.formats.claude_code.writer import START, Transcript
from tests.support.api import Api
from tests.support.git import code, commits, writes
from tests.support.pages import words_of
from tests.support.stores import import_store

PULL = "https://github.com/acme/shop/pull/12"
PULL_PAGE = "/pulls/github.com/acme/shop/12/"
FILES = {"tax.py": code("tax"), "vat.py": code("vat")}


@pytest.fixture
def sha(store, clone):
    """A commit on a branch, whose session wrote two files under two prompts and opened a pull request."""
    talk = writes(Transcript(store).prompt("Charge tax"), "tax.py", FILES["tax.py"])
    writes(talk.prompt("Now the VAT"), "vat.py", FILES["vat.py"]).prompt("Ship it")
    clone.git("switch", "-qc", "taxes")
    made = commits(talk, clone, "Add taxes", FILES)
    talk.call("Bash", {"command": "gh pr create --title 'Charge taxes'"}, PULL)
    return made


def test_without_a_repository_what_was_printed_has_pages(sha, store, api, signed_in):
    import_store(store)
    link_commits()

    commit = api.get(f"/commits/{sha}")
    assert (commit["sha"], commit["subject"], commit["source_id"]) == (sha[:7], "Add taxes", None)
    assert [each["session_id"] for each in commit["sessions"]] == [Session.objects.get().pk]
    assert PULL_PAGE in signed_in.get(f"/commits/{sha[:7]}/").text
    assert "Add taxes" in signed_in.get(PULL_PAGE).text
    assert [api.call("GET", f"/commits/{other}").status_code for other in ("0" * 40, sha[:6], "HEAD")] == [404] * 3


def test_a_commits_page_gives_each_file_its_prompt_and_its_diff(sha, link, signed_in):
    link()

    words = words_of(signed_in.get(f"/commits/{sha[:9].upper()}/").text)

    places = [words.index(text) for text in ("tax.py", "tax_5", "vat.py", "Now the VAT", "vat_5")]
    assert places == sorted(places)


@pytest.mark.parametrize("rewrites_the_file", [False, True])
def test_a_file_has_every_prompt_that_wrote_some_of_it(store, clone, link, signed_in, capsys, rewrites_the_file):
    first, second = code("tax", 8), code("vat", 7)
    talk = writes(Transcript(store).prompt("Charge tax"), "tax.py", first).prompt("Now the VAT")
    if rewrites_the_file:
        writes(talk, "tax.py", first + second)
    else:
        talk.call("Edit", {"file_path": f"{talk.cwd}/tax.py", "old_string": "", "new_string": second})
    by_hand = clone.commit("By hand", {"tax.py": first + second})
    link()

    words = words_of(signed_in.get(f"/commits/{by_hand}/").text)
    call_command("why", "tax.py:1")

    assert re.search("Charge tax.*8 distinctive lines.*Now the VAT.*7 distinctive lines", words)
    assert "Prompt    Charge tax" in capsys.readouterr().out


@pytest.mark.parametrize("merge", [None, "--no-ff", "--squash"])
def test_a_pull_request_has_a_coloured_diff_and_a_why(sha, clone, link, signed_in, capsys, merge):
    if merge:
        clone.git("switch", "-q", "main")
        clone.commit("Other work", {"other.py": code("other")})
        clone.git("merge", "-q", "--no-commit", merge, "taxes")
        clone.commit("Charge taxes (#12)", {})
    link()

    page = signed_in.get(PULL_PAGE).text
    call_command("why", PULL)

    assert all(text in page for text in ("tax_5", "Now the VAT", "vat_5", 'class="t-s'))
    assert "other_5" not in page
    assert "Session   Charge tax" in capsys.readouterr().out


def test_a_merged_pull_request_has_the_commits_and_sessions_of_its_branch(sha, store, clone, link, api):
    helper = Transcript(store, "helper", start=START + timedelta(minutes=5)).prompt("Answer the review")
    writes(helper, "fix.py", code("fix"))
    by_hand = clone.commit("Review", {"fix.py": code("fix")})
    clone.git("switch", "-q", "main")
    clone.commit("Other work", {"other.py": code("other")})
    clone.git("merge", "-q", "taxes", "-m", "Merge pull request #12 from acme/taxes")
    link()

    pull = api.get("/pull-request", url=f"{PULL}/files")

    assert (pull["title"], pull["merge_sha"]) == ("Charge taxes", clone.head)
    assert [commit["sha"] for commit in pull["commits"]] == [sha, by_hand]
    assert [each["title"] for each in pull["sessions"]] == ["Charge tax", "Answer the review"]
    assert api.call("GET", "/pull-request", url=PULL.replace("shop", "wiki")).status_code == 404


def test_search_takes_a_hash_and_the_addresses_of_commits_and_pull_requests(sha, link, signed_in):
    link()

    for text in (sha, sha[:7], f"https://github.com/acme/shop/commit/{sha}"):
        assert f'href="/commits/{sha}/"' in signed_in.get("/search/", {"q": text}).text
    for text in (PULL, PULL.removeprefix("https://")):
        assert f'href="{PULL_PAGE}"' in signed_in.get("/search/", {"q": text}).text
    unknown = words_of(signed_in.get("/search/", {"q": f"{PULL}99"}).text)
    assert "has this pull request" in unknown
    assert "Is it a file?" not in unknown
    assert "Nothing found" in signed_in.get("/search/", {"q": "0123abc"}).text


def test_a_start_that_two_commits_share_is_a_conflict(sha, link, api):
    link()
    Commit.objects.filter(subject="Start").update(sha=sha[:7] + "0" * 33)

    assert api.call("GET", f"/commits/{sha[:7]}").status_code == 409
    assert api.get(f"/commits/{sha}")["subject"] == "Add taxes"


def test_a_shared_repository_tells_nothing_of_a_private_session(sha, store, link, reviewer, admin, signed_in, capsys):
    import_store(store, owner=reviewer, visibility="private")
    link()

    assert Api(reviewer).get(f"/commits/{sha}")["sessions"]
    assert Api(admin).get(f"/commits/{sha}")["sessions"] == []
    assert Api(admin).items("/commits", linked=True) == []
    assert signed_in.get(PULL_PAGE).status_code == 404
    call_command("why", sha)
    pages = [signed_in.get(path).text for path in (f"/commits/{sha}/", "/commits/", f"/search/?q={sha}")]
    for text in (*pages, capsys.readouterr().out):
        assert "Add taxes" in text
        assert not any(hidden in text for hidden in ("Charge tax", "Now the VAT", "/sessions/", "/pulls/"))


def test_a_shared_session_tells_nothing_of_a_private_repository(store, clone, link, reviewer, admin, api):
    writes(Transcript(store).prompt("Charge tax"), "tax.py", code("tax"))
    by_hand = clone.commit("Add tax", {"tax.py": code("tax")})
    link(owner=reviewer, visibility="private")

    assert shipped.commits_of(Session.objects.get(), reviewer)
    assert shipped.commits_of(Session.objects.get(), admin) == []
    assert not Session.objects.filter(shipped.committed(admin)).exists()
    assert api.call("GET", f"/commits/{by_hand}").status_code == 404
    assert api.call("POST", "/repositories", {"address": str(clone.folder)}).status_code == 409


def test_a_commits_text_is_masked_and_stays_text(clone, link, signed_in):
    token = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA2"
    files = {"<b>.py": f"token = '{token}'\n", ".env": "DB_PASSWORD=k9Qw7zLp2x\n"}
    sha = clone.commit(f"<script>Use {token}\n\nIt was {token}", files)
    link()

    page = signed_in.get(f"/commits/{sha}/").text

    assert "DB_PASSWORD" in page
    assert not any(text in page for text in (token, "k9Qw7zLp2x", "<script>Use", "<b>.py"))
    assert token not in Commit.objects.get(sha=sha).subject


def test_why_goes_from_a_line_to_the_prompt_that_wrote_it(sha, store, clone, link, capsys, monkeypatch):
    link()
    (clone.folder / "vat.py").write_text("# Not committed\n" + FILES["vat.py"])
    session = Session.objects.get()
    edit = session.steps.get(summary="vat.py")

    call_command("why", "vat.py:1")  # As the repository has it, from anywhere.
    monkeypatch.chdir(clone.folder)
    call_command("why", "vat.py:7")

    printed = capsys.readouterr().out
    for text in (f"{sha} Add taxes", "Charge tax", "Now the VAT", f"/sessions/{session.pk}/?step={edit.key}"):
        assert printed.count(text) == 2
    with pytest.raises(NotFound, match="not committed yet"):
        call_command("why", "vat.py:1")
    with pytest.raises(NotFound, match="not known here"):
        call_command("why", "0123abc")


def test_why_knows_a_commit_that_was_made_a_moment_ago(store, clone, link, capsys):
    writes(Transcript(store).prompt("Charge tax"), "tax.py", code("tax"))
    link()

    call_command("why", clone.commit("By hand", {"tax.py": code("tax")})[:8])

    assert "Prompt    Charge tax" in capsys.readouterr().out


@pytest.mark.browser
def test_an_admin_adds_a_repository_and_gets_from_a_hash_to_the_prompt(visit, sha, store, clone, admin):
    import_store(store)
    page = visit(admin, "/sources/")
    page.get_by_role("link", name="Add repository").click()
    page.get_by_label("Folder on this server, or URL").fill(str(clone.folder))
    page.get_by_role("button", name="Add repository").click()
    expect(page.get_by_text("shop is being read")).to_be_visible()
    read_repositories.drain()
    link_commits.drain()
    expect(page.get_by_role("link", name="2 commits")).to_be_visible()

    page.goto("/search/")
    page.get_by_label("Search everything").fill(sha[:10])
    page.get_by_role("link", name="Add taxes").click()
    page.get_by_role("link", name="Now the VAT").click()

    page.wait_for_url("**/sessions/*/?step=*")
