import shutil

import pytest
from django.core.management import call_command

from apps.accounts.models import AuditEntry
from apps.lib.errors import Invalid, Refusal
from apps.purge.removal import purge_source
from apps.repositories.adding import place_of
from apps.repositories.jobs import link_commits, read_repositories
from apps.repositories.models import Commit, Link, Repository
from apps.sources.models import Source
from apps.sync.run import local_sources
from tests.formats.claude_code.writer import Transcript
from tests.support.git import Clone, code, writes

TAX = code("tax")


def files_in(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("https://ana:hunter2@git.example.com/acme/shop.git", "https://git.example.com/acme/shop.git"),
        ("https://token@git.example.com/acme/shop/?private_token=x", "https://git.example.com/acme/shop"),
        ("https://ana:p@ss/word@git.example.com/shop", "https://git.example.com/shop"),
        ("ssh://git:hunter2@git.example.com:2222/shop.git", "ssh://git@git.example.com:2222/shop.git"),
        ("git@git.example.com:acme/shop.git", "git@git.example.com:acme/shop.git"),
    ],
)
def test_an_address_loses_its_secrets(given, stored):
    assert place_of(given) == (stored, True)


@pytest.mark.parametrize(
    "given",
    [
        "",
        "ext::sh -c true",
        "fd::3",
        "--upload-pack=true",
        "ssh://-oProxyCommand=true/x",
        "ftp://a:hunter2@b/c",
        "a\0b",
    ],
)
def test_what_is_no_address_is_refused_without_repeating_a_password(given):
    with pytest.raises(Invalid) as refusal:
        place_of(given)
    assert "hunter2" not in str(refusal.value)


def test_the_command_adds_a_repository_once_from_any_of_its_folders(db, clone, tmp_path, capsys):
    clone.commit("Add tax", {"billing/tax.py": TAX})
    clone.git("worktree", "add", "-q", tmp_path / "second")

    for folder in (clone.folder / "billing", tmp_path / "second"):
        call_command("repo", "add", str(folder))

    assert f"Git repository at {clone.folder}: 2 commits, 0 linked" in capsys.readouterr().out
    assert Repository.objects.get().remote == "github.com/acme/shop"
    assert AuditEntry.objects.filter(action="source.add").count() == 1
    assert local_sources() == []  # So no push sends it.


def test_a_folder_that_is_no_repository_is_refused(api, tmp_path):
    response = api.call("POST", "/repositories", {"address": str(tmp_path)})

    assert response.status_code == 422
    assert "not a git repository" in response.text
    assert not Source.objects.exists()


def test_a_url_at_which_nothing_answers_does_not_look_like_success(api, signed_in, tmp_path):
    typo = {"address": f"file://{tmp_path}/typo.git", "visibility": "team"}

    page = signed_in.post("/sources/add-repository/", typo)
    assert page.status_code == 422
    assert "does not appear to be a git repository" in page.text
    assert not Source.objects.exists()

    assert "could not be fetched" in api.call("POST", "/repositories", typo).json()["problem"]


def test_a_folder_is_not_changed_and_its_configured_commands_do_not_run(store, clone, link, tmp_path, signed_in):
    writes(Transcript(store).prompt("Write it"), "tax.py", TAX)
    sha = clone.commit("Add tax", {"tax.py": TAX, ".gitattributes": "* diff=own filter=own\n"})
    script = tmp_path / "hooks/post-index-change"
    script.parent.mkdir()
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    script.chmod(0o755)
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv", "filter.own.clean"):
        clone.git("config", key, script)
    clone.git("config", "core.hooksPath", script.parent)
    before = files_in(clone.folder)

    link()
    call_command("why", f"{clone.folder}/tax.py:1")

    assert "tax_0" in signed_in.get(f"/commits/{sha}/").text
    assert not (tmp_path / "ran").exists()
    assert files_in(clone.folder) == before


def test_a_mirror_follows_its_remote_and_a_failed_fetch_is_a_problem(clone, api, tmp_path):
    added = api.call("POST", "/repositories", {"address": f"file://{clone.folder}"}).json()
    assert (added["name"], added["is_mirror"], added["problem"]) == ("shop", True, None)
    sha = clone.commit("Add tax", {"tax.py": TAX})

    clone.folder.rename(tmp_path / "away")
    api.call("POST", "/sync")
    [problem] = api.items("/problems")
    assert problem["source_id"] == added["source_id"]
    assert "does not appear to be a git repository" in problem["message"]
    assert [commit["subject"] for commit in api.items("/commits")] == ["Start"]

    (tmp_path / "away").rename(clone.folder)
    api.call("POST", "/sync")
    assert api.items("/problems") == []
    assert api.get(f"/commits/{sha[:7]}")["sha"] == sha


def test_a_url_that_cannot_be_fetched_fails_the_command_and_stays_as_a_problem(signed_in, tmp_path):
    with pytest.raises(Refusal, match="could not be fetched"):
        call_command("repo", "add", f"file://{tmp_path}/missing.git")

    page = signed_in.get("/sources/").text
    assert "could not be fetched" in page
    assert "Importing" not in page


def test_a_missing_mirror_comes_back_and_a_purge_removes_it(clone, link, admin, django_capture_on_commit_callbacks):
    repository = link(f"file://{clone.folder}")
    shutil.rmtree(repository.folder)

    read_repositories()
    assert Clone(repository.folder).head == clone.head

    with django_capture_on_commit_callbacks(execute=True):
        purge_source(repository.source, by=admin)
    assert not repository.folder.exists()
    assert not Commit.objects.exists()


def test_a_folder_that_is_gone_is_a_problem_and_its_pages_still_open(store, clone, link, signed_in):
    writes(Transcript(store).prompt("Write it"), "tax.py", TAX)
    sha = clone.commit("Add tax", {"tax.py": TAX})
    repository = link()
    shutil.rmtree(clone.folder)

    read_repositories()

    assert "could not be read" in repository.source.problems.get().message
    page = signed_in.get(f"/commits/{sha}/").text
    assert "Write it" in page
    assert "tax.py" in page


def test_a_shallow_clone_skips_the_commit_at_its_cut_until_it_is_deepened(store, clone, link, behind, tmp_path):
    writes(writes(Transcript(store).prompt("Write it"), "tax.py", TAX), "vat.py", code("vat"))
    cut = clone.commit("Add tax", {"tax.py": TAX})
    whole = clone.commit("Add VAT", {"vat.py": code("vat")})
    clone.git("clone", "-q", "--depth=2", f"file://{clone.folder}", tmp_path / "shallow")

    link(tmp_path / "shallow")
    assert (list(behind(cut)), list(behind(whole))) == ([], ["Write it"])

    Clone(tmp_path / "shallow").git("fetch", "-q", "--unshallow")
    read_repositories()
    link_commits()
    assert list(behind(cut)) == ["Write it"]


def test_a_partial_clone_links_by_the_files_that_it_has_and_fetches_none(store, clone, link, behind, tmp_path):
    writes(Transcript(store).prompt("Write it"), "tax.py", TAX)
    sha = clone.commit("Add tax", {"tax.py": TAX, "data.txt": code("data", 500)})
    clone.git("config", "uploadpack.allowFilter", "true")
    partial = tmp_path / "partial.git"
    clone.git("clone", "-q", "--bare", "--filter=blob:limit=2k", f"file://{clone.folder}", partial)
    before = files_in(partial)

    repository = link(partial)

    assert behind(sha) == {"Write it": "Its edits have every distinctive line."}
    assert not repository.source.problems.exists()
    assert files_in(partial) == before


def test_of_a_remote_that_lacks_another_branchs_file_the_default_branch_is_mirrored(clone, link, tmp_path):
    clone.git("switch", "-qc", "data")
    clone.commit("Add data", {"data.txt": code("data", 500)})
    blob = clone.git("rev-parse", "HEAD:data.txt")
    clone.git("switch", "-q", "main")
    (clone.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()

    repository = link(f"file://{clone.folder}")

    assert [commit.subject for commit in repository.commits.all()] == ["Start"]
    assert not repository.source.problems.exists()


def test_every_branch_is_read_but_one_with_a_history_of_its_own(clone, link):
    clone.git("switch", "-qc", "tax")
    clone.commit("Add tax", {"tax.py": TAX})
    clone.git("switch", "-q", "--orphan", "pages")
    clone.commit("Publish", {"index.html": "<p>Shop</p>"})
    clone.git("switch", "-q", "main")

    link()

    assert set(Commit.objects.values_list("subject", flat=True)) == {"Start", "Add tax"}


def test_an_empty_repository_is_no_problem(link, tmp_path):
    empty = Clone(tmp_path / "empty")

    for address in (empty.folder, f"file://{empty.folder}"):
        assert not link(address).source.problems.exists()
    assert not Link.objects.exists()


def test_without_git_the_refusal_says_so(db, clone, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(Invalid, match="git is not installed"):
        place_of(str(clone.folder))


def test_a_repository_has_the_settings_problem_and_purge_pages_of_a_source(link, signed_in, tmp_path):
    source = link(f"file://{tmp_path}/missing.git").source

    settings = signed_in.get(f"/sources/{source.pk}/").text
    assert 'name="visibility"' in settings
    assert 'name="retention_days"' not in settings
    assert "any mirror" in settings
    assert "<dt>Repository</dt>" in signed_in.get(f"/sources/problems/{source.problems.get().pk}/").text
    assert "still has 1 problem" in signed_in.post(f"/sources/{source.pk}/sync/", follow=True).text
