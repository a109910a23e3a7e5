"""What Codex accepts, as tried with release 0.177. One wrong server makes it refuse its whole config."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from apps.configfiles import common
from apps.configfiles.common import DESCRIPTION, ONE_A_LINE, must_be_positive, must_be_table, name_rule
from apps.configfiles.data import Fields, table
from apps.configfiles.schema import ConfigKind, Dialect, Fault, Key, Level, Scope, Type, unlisted

KIND = "codex"
LABEL = "Codex"
MAX_SKILL_NAME_LENGTH = 64

_REFUSAL = "Codex would refuse its whole config."
_APPROVAL_MODES = ("auto", "prompt", "writes", "approve")
_TOOL_SURFACES = ("code_mode", "deferred", "direct")
_CLIENT_METHODS = ("client_secret_basic", "client_secret_post")
_APPROVAL_POLICIES = ("untrusted", "on-failure", "on-request", "never")
_NICKNAME = re.compile(r"[\w -]+", re.ASCII)
# An agent's file may hold any key of config.toml. Codex skips one that holds another, or a value that does not fit.
_TEXTS = """
    apps_mcp_product_sku chatgpt_base_url compact_prompt default_permissions experimental_compact_prompt_file
    experimental_realtime_start_instructions experimental_realtime_webrtc_call_base_url
    experimental_realtime_ws_backend_prompt experimental_realtime_ws_base_url experimental_realtime_ws_model
    experimental_realtime_ws_startup_context experimental_thread_store_endpoint instructions js_repl_node_path log_dir
    mcp_oauth_callback_url model_catalog_json model_instructions_file model_provider name openai_base_url oss_provider
    plan_mode_reasoning_effort profile review_model service_tier sqlite_home
"""
_FLAGS = """
    allow_login_shell allow_symlinked_codex_home check_for_update_on_startup daybreak disable_paste_burst
    experimental_use_unified_exec_tool hide_agent_reasoning include_apps_instructions
    include_collaboration_mode_instructions include_environment_context include_environment_context_time
    include_permissions_instructions sandbox_workspace_write.network_access show_raw_agent_reasoning
    suppress_unstable_features_warning
"""
_COUNTS = """
    background_terminal_max_timeout mcp_optional_startup_grace_ms model_auto_compact_token_limit model_context_window
    model_post_turn_compact_threshold_percent project_doc_max_bytes thread_unload_delay_secs tool_output_token_limit
"""
_LISTS = """
    js_repl_node_module_dirs project_doc_fallback_filenames project_root_markers sandbox_workspace_write.writable_roots
"""
_TABLES = """
    agents analytics apps audio auto_review browser_use cloud code_mode computer_use desktop experimental_thread_store
    features feedback ghost_snapshot goals marketplaces mcp_enterprise_managed_auth memories model_providers notice
    orchestrator otel permissions plugins profiles projects responses responses_api_metadata rollout_trace skills
    tool_suggest tools
"""
_CHOICES = {
    "approvals_reviewer": ("user", "auto_review", "guardian_subagent"),
    "cli_auth_credentials_store": ("file", "keyring", "auto", "ephemeral"),
    "file_opener": ("vscode", "vscode-insiders", "windsurf", "cursor", "none"),
    "forced_login_method": ("chatgpt", "api"),
    "history.persistence": ("save-all", "none"),
    "mcp_oauth_credentials_store": ("auto", "file", "keyring", "disabled"),
    "model_auto_compact_token_limit_scope": ("total", "body_after_prefix"),
    "model_reasoning_summary": ("auto", "concise", "detailed", "none"),
    "model_verbosity": ("low", "medium", "high"),
    "personality": ("none", "friendly", "pragmatic"),
    "realtime.transport": ("webrtc", "websocket"),
    "realtime.type": ("conversational", "transcription"),
    "realtime.version": ("v1", "v2", "v3"),
    "shell_environment_policy.inherit": ("core", "all", "none"),
    "tui.alternate_screen": ("auto", "always", "never"),
    "tui.notification_condition": ("unfocused", "always"),
    "tui.notification_method": ("auto", "osc9", "osc777", "bel"),
    "web_search": ("disabled", "cached", "indexed", "live"),
    "windows.sandbox": ("elevated", "unelevated", "mxc"),
}


def _check_variables(value: Any) -> str:
    if isinstance(value, list) and all(map(_is_variable, value)):
        return ""
    return 'Must be a list of names, or of tables such as {name = "REGION", source = "remote"}.'


def _is_variable(item: Any) -> bool:
    if not isinstance(item, dict) or item.keys() - {"name", "source"}:
        return isinstance(item, str)
    return isinstance(item.get("name"), str) and item.get("source", "local") in ("local", "remote")


def _check_surfaces(value: Any) -> str:
    if isinstance(value, list) and all(item in _TOOL_SURFACES for item in value):
        return ""
    return f"Must be a list of {', '.join(_TOOL_SURFACES)}."


def _check_port(value: Any) -> str:
    return "" if type(value) is int and 0 <= value <= 65_535 else "Must be a port, up to 65535."


def _check_nicknames(value: Any) -> str:
    are_names = isinstance(value, list) and all(isinstance(item, str) and _NICKNAME.fullmatch(item) for item in value)
    if are_names and value and len(set(value)) == len(value):
        return ""
    return "Must be a list of different names, made of letters, digits, spaces, hyphens and underscores."


def _check_approval_policy(value: Any) -> str:
    if value in _APPROVAL_POLICIES or (isinstance(value, dict) and list(value) == ["granular"]):
        return ""
    return f"Must be one of {', '.join(_APPROVAL_POLICIES)}, or a table named granular."


_SERVER_KEYS = (
    *common.COMMAND_KEYS,
    common.CWD,
    common.URL,
    Key(
        ("env_vars",),
        "Variables to pass through",
        Type.LIST,
        ONE_A_LINE,
        transport="stdio",
        advanced=True,
        check=_check_variables,
    ),
    Key(("bearer_token_env_var",), "Variable that holds the token", transport="remote"),
    Key(("http_headers",), "Headers", Type.MAP, transport="remote"),
    Key(("env_http_headers",), "Headers from variables", Type.MAP, transport="remote", advanced=True),
    Key(("http_headers_helper",), "Command that prints headers", transport="remote", advanced=True, runs=True),
    Key(("enabled",), "Enabled", Type.FLAG, default=True),
    Key(("required",), "Codex does not start without it", Type.FLAG, default=False, advanced=True),
    Key(("startup_timeout_sec",), "Startup timeout in seconds", Type.NUMBER, advanced=True),
    Key(("tool_timeout_sec",), "Tool timeout in seconds", Type.NUMBER, advanced=True),
    Key(("default_tools_approval_mode",), "Approval of its tools", choices=_APPROVAL_MODES, advanced=True),
    Key(("enabled_tools",), "Only these tools", Type.LIST, ONE_A_LINE, advanced=True),
    Key(("disabled_tools",), "Not these tools", Type.LIST, ONE_A_LINE, advanced=True),
    unlisted("auth", choices=("oauth", "chatgpt", "ema_auth"), transport="remote"),
    unlisted("oauth", transport="remote", check=must_be_table),
    unlisted("oauth.client_id"),
    unlisted("oauth.client_secret"),
    unlisted("oauth.callback_url"),
    unlisted("oauth.callback_port", check=_check_port),
    unlisted("oauth.authorization_server_issuer"),
    unlisted("oauth.token_endpoint_auth_method", choices=_CLIENT_METHODS),
    unlisted("oauth_resource", transport="remote"),
    unlisted("http_headers_helper_env_vars", Type.LIST, transport="remote"),
    unlisted("scopes", Type.LIST),
    unlisted("name"),
    unlisted("environment_id"),
    unlisted("omit_tools_from", check=_check_surfaces),
    unlisted("startup_readiness", choices=("connection", "catalog")),
    unlisted("startup_timeout_ms", Type.COUNT),
    unlisted("supports_parallel_tool_calls", Type.FLAG),
    unlisted("tool_input_schema_max_bytes", check=must_be_positive),
    unlisted("tools", check=must_be_table),
)
_INSTRUCTIONS = Key(("developer_instructions",), "Prompt", Type.MARKDOWN, required=True)
_AGENT_SETTINGS = (
    Key(("model",), "Model"),
    Key(("model_reasoning_effort",), "Reasoning effort", suggestions=("minimal", "low", "medium", "high", "xhigh")),
    Key(("sandbox_mode",), "Sandbox", choices=("read-only", "workspace-write", "danger-full-access")),
    Key(("nickname_candidates",), "Nicknames", Type.LIST, ONE_A_LINE, advanced=True, check=_check_nicknames),
    unlisted("approval_policy", check=_check_approval_policy),
    unlisted("mcp_servers", runs=True, check=must_be_table),
    unlisted("hooks", runs=True, check=must_be_table),
    unlisted("notify", Type.LIST, runs=True),
    unlisted("mcp_oauth_callback_port", check=_check_port),
    unlisted("forced_chatgpt_workspace_id", Type.WORDS),
    *map(unlisted, _TEXTS.split()),
    *(unlisted(name, Type.FLAG) for name in _FLAGS.split()),
    *(unlisted(name, Type.COUNT) for name in _COUNTS.split()),
    *(unlisted(name, Type.LIST) for name in _LISTS.split()),
    *(unlisted(name, check=must_be_table) for name in _TABLES.split()),
    *(unlisted(name, choices=choices) for name, choices in _CHOICES.items()),
)
_AGENT_FILE_KEYS = frozenset(key.path[0] for key in (DESCRIPTION, _INSTRUCTIONS, *_AGENT_SETTINGS))


def _server_keys(fields: Fields) -> Iterator[Key]:
    yield from _SERVER_KEYS
    for tool in table(fields, "tools"):
        yield Key(("tools", tool, "approval_mode"), tool, choices=_APPROVAL_MODES, in_form=False)
        yield Key(("tools", tool, "output_token_limit"), tool, in_form=False, check=must_be_positive)


def _check_server(name: str, fields: Fields) -> Iterator[Fault]:
    for field, message in (*_transport_faults(fields), *_oauth_faults(fields), *_helper_faults(fields)):
        yield Fault(field, f"{message} {_REFUSAL}")
    # Codex starts with these, but could not reach the server.
    if "url" in fields:
        yield from common.url_faults("url", fields["url"], Level.RULE)
    elif not fields.get("command", "absent").strip():
        yield Fault("command", "Give a command or a URL.", Level.RULE)


def _transport_faults(fields: Fields) -> Iterator[tuple[str, str]]:
    if "bearer_token" in fields:
        yield "bearer_token", "Use bearer_token_env_var."
    if "url" not in fields and "command" not in fields:
        yield "command", "Give a command or a URL."
        return
    for key in _SERVER_KEYS:
        if key.name in fields and key.transport == "stdio" and "url" in fields:
            yield key.name, f"A server with a URL cannot have {key.name}."
        if key.name in fields and key.transport == "remote" and "url" not in fields:
            yield key.name, f"A server with a command cannot have {key.name}."


def _oauth_faults(fields: Fields) -> Iterator[tuple[str, str]]:
    oauth = table(fields, "oauth")
    if not oauth.get("client_secret", "absent").strip():
        yield "oauth.client_secret", "This cannot be empty."
    if "client_secret" in oauth and not oauth.get("client_id", "").strip():
        yield "oauth.client_id", "A client secret needs a client id."
    for key in ("authorization_server_issuer", "token_endpoint_auth_method"):
        if key in oauth and fields.get("auth") != "ema_auth":
            yield f"oauth.{key}", 'This needs auth = "ema_auth".'


def _helper_faults(fields: Fields) -> Iterator[tuple[str, str]]:
    helper = fields.get("http_headers_helper")
    if helper is not None and not helper.strip():
        yield "http_headers_helper", "This cannot be empty."
    if helper and fields.get("environment_id", "local") != "local":
        yield "http_headers_helper", "Only a server of the local environment can have one."
    is_absolute = PurePosixPath(helper or "").is_absolute() or PureWindowsPath(helper or "").is_absolute()
    if fields.get("http_headers_helper_env_vars") and not is_absolute:
        yield "http_headers_helper_env_vars", "This needs an http_headers_helper with an absolute path."


def _check_agent(name: str, fields: Fields) -> Iterator[Fault]:
    for key in ("model_reasoning_effort", "plan_mode_reasoning_effort"):
        if fields.get(key) == "":
            yield Fault(key, "This cannot be empty.")
    for key in sorted(fields.keys() - _AGENT_FILE_KEYS):
        yield Fault(key, "Codex 0.177 does not know this key, and skips an agent that has it.", Level.RULE)
    for server_name, server in table(fields, "mcp_servers").items():
        at = f"mcp_servers.{server_name}"
        if not isinstance(server, dict):
            yield Fault(at, "Must be a table.")
            continue
        for fault in SERVER.faults(server_name, server):
            message = fault.message.replace(_REFUSAL, "Codex would skip this agent.")
            yield Fault(f"{at}.{fault.field}", message, fault.level)


def _check_skill(folder: str, fields: Fields) -> Iterator[Fault]:
    if len(str(fields.get("name", ""))) > MAX_SKILL_NAME_LENGTH:
        yield Fault("name", f"Codex skips a skill whose name has more than {MAX_SKILL_NAME_LENGTH} characters.")
    yield from common.check_skill(folder, fields)


def _skill_keys(fields: Fields) -> list[Key]:
    return [*common.skill_keys(fields, needs_description=True), unlisted("metadata", check=must_be_table)]


_dialect = partial(Dialect, label=LABEL, read_by=(KIND,))
SERVER = _dialect(
    "codex-server",
    ConfigKind.MCP_SERVER,
    keys=_server_keys,
    advice="Codex reads its servers when it starts, and a project's only if it trusts the project. Restart it.",
    check=_check_server,
    check_name=name_rule(r"[\w:@/.-]+", "Use letters, digits and - _ : @ / ."),
    merges=True,
)
AGENT = _dialect(
    "codex-agent",
    ConfigKind.AGENT,
    keys=lambda fields: (DESCRIPTION, *_AGENT_SETTINGS, _INSTRUCTIONS),
    advice="Codex reads its agents when it starts. Restart it.",
    check=_check_agent,
    check_name=name_rule(r"[A-Za-z0-9][\w-]*", "Use letters, digits, hyphens and underscores."),
    body=_INSTRUCTIONS.name,
    precedence=(Scope.PROJECT, Scope.USER),
)
_DECLARED_AGENT_KEYS = (replace(DESCRIPTION, required=False), *_AGENT_SETTINGS, replace(_INSTRUCTIONS, required=False))
DECLARED_AGENT = replace(AGENT, id="codex-declared-agent", keys=lambda fields: _DECLARED_AGENT_KEYS)
# Codex offers every skill, even two of one name.
SKILL = replace(common.skill_dialect("codex-skill", LABEL, KIND), keys=_skill_keys, check=_check_skill)
INSTRUCTIONS = common.instructions_dialect("codex-instructions", LABEL, KIND)
OVERRIDE = replace(INSTRUCTIONS, id="codex-override", replaces="AGENTS.md")
