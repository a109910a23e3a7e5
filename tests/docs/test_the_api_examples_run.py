"""Each example runs by itself, after the page's opening lines, and must print what its heading promises."""

import re
from functools import partial
from pathlib import Path

import httpx

from apps.accounts.credentials import create_token
from tests.support.client import Client

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
PRINTED = {
    "Find the sessions behind a commit": r"^[0-9a-f]{40} Let a gift card.*^Pay part of an order.*printed this hash",
    "Find which session changed a file, and why": r"Asked: (?!None)\w.*^\+",
    "Explain why one day cost so much": r"Unusual: True\n\$.*failed \d+",
    "Find the slowest and the most failing tool, and its server's config": (
        r"run_query p50_ms .*^warehouse is in \S*\.claude\.json.* 429 .*^tracker is in \S*\.claude\.json"
    ),
    "Comment on a step, and hand it to a colleague": r"With sample-dev at /sessions/\d+/\?step=\w",
    "Score twenty sessions against a rubric": r"^20 scored",
    "Change an agent's prompt, undo it, and see whether an earlier change helped": (
        r"^\+Be brief\..*^After revision 2, .*failed-call rate fell"
    ),
    "Give a teammate read-only access": r"/join/.*Sample coding",
}


def answer(request):
    response = Client(enforce_csrf_checks=True).generic(
        request.method,
        request.url.raw_path.decode(),
        request.content,
        "application/json",
        headers={"Authorization": request.headers["Authorization"]},
    )
    return httpx.Response(response.status_code, content=b"".join(response))


def test_every_example_does_its_job_on_the_sample_data(api, admin, settings, tmp_path, monkeypatch, capsys):
    settings.DATA_DIR = tmp_path
    monkeypatch.setenv("TRACEDESK_URL", "http://127.0.0.1")
    monkeypatch.setenv("TOKEN", create_token(admin))
    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=httpx.MockTransport(answer)))
    api.call("POST", "/samples")
    opening, *examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)

    assert len(api.get(re.search(r"curl .*/api/v1(\S+)\?", PAGE)[1], sort="-cost", limit=3)["items"]) == 3
    for heading, example in zip(re.findall(r"^### (.+)", PAGE, re.MULTILINE), examples, strict=True):
        exec(opening + example, {})
        printed = capsys.readouterr().out
        assert re.search(PRINTED[heading], printed, re.DOTALL | re.MULTILINE), printed
    assert api.call("DELETE", "/samples").status_code == 200
