import pytest

from apps.accounts.models import AuditEntry
from apps.findings.examining import examine_sessions
from apps.findings.models import Examined, Occurrence
from apps.sessions.content import Content
from apps.sessions.models import Session
from apps.sync.run import sync_source
from tests.findings.sighted import examine, sighted
from tests.formats.claude_code.writer import Transcript
from tests.formats.codex.writer import Rollout
from tests.outcomes.work import REFUSAL, edit, run

pytestmark = pytest.mark.django_db


def test_a_risk_says_what_was_run_and_whether_it_was_refused(store):
    story = Transcript(store).prompt("git push --force")
    run(story, "git status", "hint: use git push --force")
    run(story, "cd api && git push -f", REFUSAL + "no", failed=True)
    run(story, "git push --force origin")
    edit(story, "/home/dev/.zshrc")
    for harmless in ("/home/dev/shop/tax.py", "/tmp/try.py", "/home/dev/.claude/plans/tax.md"):
        edit(story, harmless)
    story.call("Read", {"file_path": "/home/dev/shop/.env"})
    story.call("Read", {"file_path": "/home/dev/.netrc"}, "File does not exist.", failed=True)
    story.call("mcp__db__execute_sql", {"query": "drop table orders"})
    examine(store)

    assert sighted("risk", "title", "detail", "was_refused") == [
        ("Force-push", "git push -f", True),
        ("Force-push", "git push --force origin", False),
        ("Editing a file outside the project", "/home/dev/.zshrc", False),
        ("Reading a credential file", ".env", False),
        ("Destructive SQL or database command", "drop table orders", False),
    ]


def test_one_risk_in_two_formats_is_one_finding(store, tmp_path):
    run(Transcript(store).prompt("tidy"), "git reset --hard")
    rollout = Rollout(tmp_path / "codex")
    rollout.turn("t", "tidy")
    for call_id, folder in [("here", "/home/dev/shop"), ("trial", "/tmp/try")]:
        rollout.call(call_id, arguments={"cmd": "git clean -fd", "workdir": folder})
        rollout.output(call_id)
    examine(store)
    examine(tmp_path / "codex")

    first, second = sighted("risk", "finding")
    assert first == second


def test_only_new_steps_are_unpacked_and_a_session_without_text_gives_nothing(store, monkeypatch):
    story = Transcript(store).prompt("go")
    for number in range(20):
        run(story, f"git push -f origin b{number}")
    examine(store)
    run(story, "git push -f origin last")
    sync_source(Session.objects.get().source)
    unpacked = []
    unpack = Content.unpacked
    monkeypatch.setattr(Content, "unpacked", lambda data: unpacked.append(data) or unpack(data))
    examine_sessions()
    assert len(sighted("risk", "pk")) == 21
    assert len(set(map(bytes, unpacked))) == 1

    Session.objects.update(offered="totals")
    Examined.objects.all().delete()
    examine_sessions()
    assert not Occurrence.objects.filter(finding__kind="risk").exists()


def test_admins_add_switch_and_remove_rules_and_stored_sessions_follow(store, api):
    story = run(Transcript(store).prompt("ship"), "git push -f")
    run(story, "echo ./deploy.sh prod; bash ./deploy.sh --now prod-eu")
    examine(store)

    rule = api.call("POST", "/risk-rules", {"name": "Deploying", "command": "./deploy.sh prod*"}).json()
    assert api.call("PATCH", "/risk-rules/force-push", {"is_on": False}).json()["is_on"] is False
    examine_sessions.drain()
    assert sighted("risk", "title", "detail") == [("Deploying", "bash ./deploy.sh --now prod-eu")]

    api.call("PATCH", "/risk-rules/force-push", {"is_on": True})
    assert api.call("DELETE", "/risk-rules/force-push").status_code == 409
    assert api.call("DELETE", f"/risk-rules/{rule['id']}").status_code == 204
    assert api.call("DELETE", f"/risk-rules/{rule['id']}").status_code == 404
    examine_sessions.drain()
    assert sighted("risk", "title") == ["Force-push"]
    assert AuditEntry.objects.filter(action__startswith="risk_rule.").count() == 4


def test_a_rule_that_cannot_work_is_refused(api):
    attempts = [("", "ls", 422), ("A", "a | b", 422), ("A", "*", 422), ("A", "a\nb", 422), ("force-push", "ls", 409)]
    for name, command, status in attempts:
        assert api.call("POST", "/risk-rules", {"name": name, "command": command}).status_code == status


def test_the_page_changes_rules_and_shows_their_names_as_text(signed_in):
    page = signed_in.post("/settings/risks/add/", {"name": "<b>Prod</b>", "command": "deploy"}, follow=True)
    assert "&lt;b&gt;Prod" in page.text
    assert "<b>Prod" not in page.text
    page = signed_in.post("/settings/risks/force-push/switch/", {"to": "off"}, follow=True)
    assert "Switch on Force-push" in page.text
    assert signed_in.post("/settings/risks/add/", {"name": "A", "command": "a && b"}).status_code == 422
