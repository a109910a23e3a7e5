"""VT Code: snapshots of a session's context, merged into one transcript, and the event log beside them."""

from apps.stores.agent_configs import AgentConfigs
from apps.stores.format import Format
from apps.stores.formats.vtcode import layout, reading, writing
from apps.stores.records import Verb

FORMAT = Format(
    kind="vtcode",
    label="VT Code",
    version=4,
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    lists=layout.lists,
    default_places=layout.default_places,
    configs=AgentConfigs(reads_shared_instructions=True),
    folders=(layout.HOME,),
    forks_need_original=True,
    cut_line_is_damage=True,
    tools={
        "grep_file": Verb.SEARCH,
        "code_search": Verb.SEARCH,
        "unified_search": Verb.SEARCH,
        "run_pty_cmd": Verb.SHELL,
        "request_user_input": Verb.QUESTION,
        "exit_plan_mode": Verb.PLAN,
        "finish_planning": Verb.PLAN,
        "task_tracker": Verb.TODO,
        "plan_task_tracker": Verb.TODO,
    },
    # VT Code resumes from its session archive, which alone names the provider.
    resume_with=lambda path, facts: "vtcode --resume" if "Provider" in facts else "",
    writing=writing.WRITING,
)
