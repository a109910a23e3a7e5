"""Loaded before Django: points every home and agent folder at a scratch folder."""

import atexit
import gc
import os
import shutil
import tempfile

AGENT_VARIABLES = (
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "CRABTALK_HOME",
    "GEMINI_CLI_HOME",
    "OPENCODE_DB",
    "OPENHUMAN_WORKSPACE",
    "VT_SESSION_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
)

gc.set_threshold(50_000)  # As the `tracedesk` command does.
scratch = tempfile.mkdtemp(prefix="tracedesk-tests-")
atexit.register(shutil.rmtree, scratch, ignore_errors=True)
for name in (*AGENT_VARIABLES, "TRACEDESK_URL", "TRACEDESK_DATABASE_URL", "TRACEDESK_TOKEN"):
    os.environ.pop(name, None)
os.environ.update(HOME=scratch, USERPROFILE=scratch, LOCALAPPDATA=scratch, TRACEDESK_HOME=f"{scratch}/data")
if url := os.environ.get("TRACEDESK_TEST_DATABASE_URL"):
    os.environ["TRACEDESK_DATABASE_URL"] = url
