"""What Docker and Podman are asked to run."""

from apps.lib.shell.wrappers import Words, after_options, program_of, unwrapped

_PROGRAMS = ("docker", "podman", "docker-compose")
_VALUED_OPTIONS = (
    *("-e", "-f", "-l", "-p", "-u", "-v", "-w", "--context", "--entrypoint", "--env", "--env-file", "--file"),
    *("--label", "--mount", "--name", "--network", "--platform", "--profile", "--project-directory"),
    *("--project-name", "--publish", "--user", "--volume", "--workdir"),
)


def command_in_container(words: Words) -> Words:
    """Return the command that `docker compose exec web pytest` and its like run, if any."""
    action = _action(words)
    if action[:1] not in (("run",), ("exec",)):
        return ()
    container = after_options(action, 1, _VALUED_OPTIONS)
    entrypoint = _value_of("--entrypoint", action[:container])
    _, inner = unwrapped([*entrypoint.split(), *action[container + 1 :]])
    return () if inner and program_of(inner[0]) in _PROGRAMS else inner


def service_run_by(words: Words) -> str:
    """Return the Compose service whose own command gives the exit code, if any."""
    action = _action(words)
    if action[:1] == ("up",):
        return _value_of("--exit-code-from", action)
    is_compose = "compose" in words or program_of(words[0]) == "docker-compose"
    if is_compose and action[:1] == ("run",) and after_options(action, 1, _VALUED_OPTIONS) == len(action) - 1:
        return action[-1]
    return ""


def _action(words: Words) -> Words:
    """Return the words from `run`, `exec` or `up` on."""
    if program_of(words[0]) not in _PROGRAMS:
        return ()
    index = after_options(words, 1, _VALUED_OPTIONS)
    if words[index : index + 1] == ("compose",):
        index = after_options(words, index + 1, _VALUED_OPTIONS)
    return words[index:]


def _value_of(option: str, words: Words) -> str:
    for index, word in enumerate(words):
        if word == option:
            return "".join(words[index + 1 : index + 2])
        if word.startswith(f"{option}="):
            return word.partition("=")[2]
    return ""
