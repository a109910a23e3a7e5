"""The commands and set phrases of Claude Code itself, which say nothing about the work."""

import re

# The tasks with which it warms a cache, guesses the next prompt, and compacts.
STUB_TASK = re.compile(r"Warmup$|\[SUGGESTION MODE|Your task is to create a detailed summary of the conversation")

PLAN_PREAMBLES = ("Implement the following plan:",)

HOUSEKEEPING = frozenset(
    """
    add-dir agents allowed-tools bashes branch bug checkpoint chrome color config context continue copy cost desktop
    diff doctor effort export extra-usage fast feedback fork hooks ide install-github-app install-slack-app keybindings
    memory migrate-installer mobile output-style passes permissions plugin plugins privacy-settings rate-limit-options
    rc release-notes reload-plugins remote-control remote-env rename reset rewind sandbox settings skills stats tasks
    teleport terminal-setup todos upgrade usage vim voice
    """.split()  # noqa: SIM905
)
