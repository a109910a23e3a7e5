import pytest
from django.core.management import call_command

from apps.lib.errors import Refusal
from tests.formats.claude_code.writer import Transcript
from tests.support.git import Clone, code, writes

TAX = code("tax")


@pytest.fixture(autouse=True)
def _outside_any_checkout(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sha(store, clone):
    """A commit with a session's six lines and then two of a person's, and two later commits."""
    writes(Transcript(store).prompt("Charge tax"), "tax.py", TAX)
    made = clone.commit("Add tax", {"tax.py": TAX + "by_hand = compute(99)\n)\n"})
    clone.commit("Add VAT", {"vat.py": code("vat")})
    clone.commit("Add duty", {"duty.py": code("duty")})
    return made


@pytest.fixture
def cloned(sha, clone, tmp_path):
    def make(*options):
        clone.git("config", "uploadpack.allowFilter", "true")
        clone.git("clone", "-q", *options, f"file://{clone.folder}", tmp_path / "second")
        return tmp_path / "second"

    return make


@pytest.fixture
def why(capsys):
    """`why(…)` gives what the command prints, or its refusal as a terminal shows it."""

    def run(*words):
        try:
            call_command("why", *map(str, words))
        except Refusal as refusal:
            return refusal.with_field
        return capsys.readouterr().out

    return run


def test_a_shallow_clone_says_that_it_is_cut_off_until_a_whole_one_is_added(sha, cloned, link, why):
    shallow = cloned("--depth=2")
    Clone(shallow).git("config", "blame.showRoot", "true")
    link(shallow)
    assert "history is cut off" in why("tax.py:1")
    assert "history is cut off" in why(f"{shallow}/tax.py:1")
    assert "Add duty" in why("duty.py:1")

    link()
    assert sha in why(f"{shallow}/tax.py:1")
    assert " Start" in why("README.md:1")


def test_a_missing_file_of_revisions_to_ignore_does_no_harm(sha, clone, link, why):
    clone.git("config", "blame.ignoreRevsFile", ".git-blame-ignore-revs")
    link()

    assert sha in why("tax.py:1")


def test_a_partial_clone_says_what_it_lacks_until_a_whole_one_is_added(sha, cloned, link, why):
    link(cloned("--filter=blob:none", "--no-checkout"))
    assert "partial clone lacks versions of tax.py" in why("tax.py:1")

    link()
    assert sha in why("tax.py:1")


def test_two_clones_need_a_choice_only_where_they_differ(sha, clone, cloned, link, why):
    second = cloned()
    changed = clone.commit("Change VAT", {"vat.py": code("other")})
    link()
    link(second)

    assert sha in why("tax.py:1")
    assert f"--repository: {clone.folder} or {second}" in why("vat.py:1")
    assert changed in why("vat.py:1", "--repository", "shop")
    assert "Add VAT" in why("vat.py:1", "--repository", second)


def test_a_commit_may_be_named_as_git_or_its_host_names_it(sha, clone, link, why, monkeypatch):
    link()
    assert clone.head in why("HEAD")
    assert "Charge tax" in why(f"github.com/acme/shop/commit/{sha}")

    monkeypatch.chdir(clone.folder)
    assert sha in why("main~2")


def test_a_line_that_no_edit_has_gets_no_prompt(sha, link, why):
    link()

    assert "None of its edits has this line" in why("tax.py:7")
    assert "Prompt" not in why("tax.py:7")
    assert "too short to tell" in why("tax.py:8")


def test_a_refusal_names_no_field(sha, clone, link, why):
    link()

    for place in ("tax.py:99", f"{clone.folder}/tax.py:99"):
        assert why(place) == "tax.py has no line 99."
    assert why("nonsense").startswith("Give a file and a line")
    with pytest.raises(Refusal) as refused:
        call_command("repo", "add", "ftp://host/shop")
    assert refused.value.with_field.startswith("Give a folder")
