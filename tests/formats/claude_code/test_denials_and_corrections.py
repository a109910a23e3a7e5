import pytest

from apps.stores.records import ANSWERS
from tests.formats.claude_code.records import REFUSAL, WITH_WORDS, calls, read, uses
from tests.formats.claude_code.writer import Transcript

INTERRUPTION = "[Request interrupted by user for tool use]"


def prompts(transcript):
    return [(step.text, step.correction) for step in read(transcript).steps if step.kind == "prompt"]


@pytest.mark.parametrize(
    ("output", "status", "denied_by"),
    [
        (REFUSAL, "denied", "a person"),
        ("Permission for this tool use was denied. The tool use was rejected.", "denied", "a person"),
        ("Permission to use Bash with command cd a &&\nrm b has been denied.", "denied", "a permission rule"),
        ("Claude requested permissions to use Bash, but you haven't granted it yet.", "denied", "a permission rule"),
        ("ls in '/etc' was blocked. For security, Claude Code may only list here", "denied", "a permission rule"),
        ("<tool_use_error>Blocked: sleep 45 followed by: make</tool_use_error>", "denied", "a permission rule"),
        ("PreToolUse:Bash hook error: [./guard.sh]: not on Fridays", "denied", "a hook"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", "cancelled", None),
        ("<tool_use_error>Cancelled: parallel tool call Bash(make) errored</tool_use_error>", "cancelled", None),
        (f"Exit code 137\n{INTERRUPTION}\nhalf a log", "interrupted", None),
        (f"Exit code 1\n{REFUSAL}", "failed", None),
        ("Exit code 1\nThis deploy requires manual approval", "failed", None),
        ("Exit code 126\nbash: ./run: Permission denied", "failed", None),
    ],
)
def test_an_error_is_told_from_a_refusal_by_how_its_result_begins(store, output, status, denied_by):
    [call] = calls(Transcript(store).call("Bash", {}, output, failed=True))

    assert (call.status, call.facts.get("Denied by")) == (status, denied_by)


def test_a_line_that_names_its_denial_needs_no_known_wording(store):
    transcript = Transcript(store).reply(uses("Bash", "Bash"))
    transcript.result("c0", "Not here", failed=True, toolDenialKind="permission-rule")
    transcript.result("c1", "Not here", failed=True, permissionDecision={"decision": "reject", "source": "hook"})

    assert [call.facts["Denied by"] for call in calls(transcript)] == ["a permission rule", "a hook"]


@pytest.mark.parametrize("hook_first", [True, False])
def test_a_hooks_objection_before_a_call_denies_it(store, hook_first):
    objection = {"type": "hook_blocking_error", "hookName": "PreToolUse:Bash", "toolUseID": "c0"}
    transcript = Transcript(store).reply(uses("Bash"))
    writes = [
        lambda: transcript.result("c0", "Use make", failed=True),
        lambda: transcript.line("attachment", attachment=objection | {"blockingError": {"blockingError": "Use make"}}),
    ]
    for write in reversed(writes) if hook_first else writes:
        write()

    call, hook = read(transcript).steps

    assert (call.status, call.duration_ms, hook.name, hook.text) == ("denied", None, "Hook: PreToolUse", "Use make")


def test_words_in_a_refusal_follow_their_call_and_lose_what_was_added_to_them(store):
    transcript = Transcript(store).reply(uses("Bash", "Read"))
    note = "\n\nNote: The user's next message may contain a correction."
    transcript.result("c0", f"{WITH_WORDS}too slow{note}", failed=True).result("c1", "text")

    steps = read(transcript).steps

    assert [(step.key, step.text) for step in steps] == [("c0", ""), ("c0.said", "too slow"), ("c1", "")]
    assert steps[1].correction


def test_canned_words_are_not_the_persons(store):
    canned = f"{WITH_WORDS}The user wants to clarify these questions.\n Start by asking."

    assert prompts(Transcript(store).call("AskUserQuestion", {}, canned, failed=True)) == []


def test_only_the_prompt_right_after_a_stop_is_a_correction(store):
    transcript = Transcript(store).prompt("Go").call("Bash", {}, REFUSAL, failed=True).prompt(INTERRUPTION)
    transcript.prompt("Unit tests only").reply("Done").prompt("Commit")

    assert prompts(transcript) == [("Go", False), ("Unit tests only", True), ("Commit", False)]


def test_a_call_that_was_stopped_while_it_ran_was_not_denied(store):
    transcript = Transcript(store).reply(uses("Bash"))
    transcript.line("progress", 2, parentToolUseID="c0", data={"type": "bash_progress", "elapsedTimeSeconds": 2})

    [call] = calls(transcript.result("c0", REFUSAL, failed=True))

    assert (call.status, call.duration_ms) == ("interrupted", 3000)


@pytest.mark.parametrize("fields", [{"planContent": "# Carts"}, {}])
def test_a_plan_that_was_approved_with_a_cleared_context_was_not_refused(store, fields):
    transcript = Transcript(store).call("ExitPlanMode", {"plan": "# Carts"}, REFUSAL, failed=True).prompt(INTERRUPTION)
    transcript.prompt("Implement the following plan:\n\n# Carts", **fields)

    assert [(step.status, step.correction) for step in read(transcript).steps] == [("ok", False), *[(None, False)] * 2]


@pytest.mark.parametrize("detail", [{}, {"answers": {"Which?": 'The "new" one', "When?": "Now"}}])
def test_a_question_has_its_answers(store, detail):
    questions = {"questions": [{"question": "Which?"}, {"question": "When?"}]}
    transcript = Transcript(store).call("AskUserQuestion", questions, None, call_id="q")
    output = 'User has answered your questions: "Which?"="The "new" one", "When?"="Now". You can now continue.'

    [call] = calls(transcript.result("q", output, toolUseResult=detail))

    assert call.facts[ANSWERS] == {"Which?": 'The "new" one', "When?": "Now"}


def test_the_queue_says_what_was_typed_mid_run_where_its_removal_does_not(store):
    transcript = Transcript(store).prompt("Go")
    for operation, content in [
        ("enqueue", "<task-notification>Built</task-notification>"),
        ("enqueue", "Taken back"),
        ("popAll", "Taken back"),
        ("enqueue", "Also lint"),
        ("remove", None),
        ("remove", None),
        ("enqueue", "Next turn"),
        ("dequeue", None),
    ]:
        transcript.line("queue-operation", operation=operation, content=content, uuid=None)

    assert prompts(transcript.prompt("Next turn")) == [("Go", False), ("Also lint", True), ("Next turn", False)]


def test_hooks_show_what_they_said_once_and_silent_ones_not_at_all(store):
    transcript = Transcript(store).prompt("Go")
    for attachment in (
        {"type": "hook_success", "hookEvent": "SessionStart", "content": "", "stdout": "{}"},
        {"type": "hook_additional_context", "hookEvent": "SessionStart", "content": ["Be brief", "Use uv"]},
        {"type": "hook_non_blocking_error", "hookEvent": "Stop", "stderr": "notify: not found"},
    ):
        transcript.line("attachment", attachment=attachment)
    transcript.line("system", subtype="stop_hook_summary", hookErrors=["notify: not found", "lint failed"])
    transcript.prompt("Operation stopped by hook: locked")

    assert [(step.name, step.text) for step in read(transcript).steps if step.kind == "context"] == [
        ("Hook: SessionStart", "Be brief\n\nUse uv"),
        ("Hook: Stop", "notify: not found"),
        ("Hook: Stop", "lint failed"),
        ("Hook", "Operation stopped by hook: locked"),
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Yes, but keep the old name", [("Yes, but keep the old name", True)]),
        ("Tool loaded.", []),
        ("<system-reminder>The list is empty.</system-reminder>", []),
    ],
)
def test_what_was_typed_in_approving_a_call_is_a_correction(store, text, said):
    transcript = Transcript(store).reply(uses("Edit"))
    transcript.prompt([{"type": "tool_result", "tool_use_id": "c0", "content": "ok"}, {"type": "text", "text": text}])

    assert prompts(transcript) == said
    assert [call.status for call in calls(transcript)] == ["ok"]


def test_an_answer_stays_when_the_person_wants_to_talk_about_the_rest(store):
    listed = '- "Which tax?"\n  Answer: VAT\n- "When?"\n  (No answer provided)'
    output = f"{WITH_WORDS}The user wants to clarify these questions.\n\n    Questions asked:\n{listed}"

    [call] = calls(Transcript(store).call("AskUserQuestion", {}, output, failed=True))

    assert (call.status, call.facts[ANSWERS]) == ("denied", {"Which tax?": "VAT"})
