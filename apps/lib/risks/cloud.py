"""Commands that take away infrastructure or hosted data."""

import re

from apps.lib.shell import Command
from apps.lib.shell.labels import name_of

_ONLY_SHOWS = re.compile(r"--dry-?run(?:=(?!none|false).*)?|--?help|-h|help")
# Each is matched against a command's name, a bar, and its arguments.
_DESTRUCTIVE = re.compile(
    r"""(?:terraform|tofu|pulumi)\ (?:destroy\ |apply\ \|.*\ --?destroy\ )
    | (?:terragrunt|cdk|cdktf)\ \|\ (?:run-all\ )?destroy\ | (?:serverless|sls|sst)\ \|\ remove\ | eksctl\ \|\ delete\s
    | kubectl\ delete\ \|(?!.*\ delete\ (?:pods?|po|jobs?)[\ /](?!.*--all)) | helm\ (?:uninstall|delete)\s
    | aws\ \S+\ (?:(?:delete|terminate|purge)-(?!message)|rb\ |rm\ \|.*\ --recursive\ )
    | (?:gcloud|az|doctl)\ [^|]*\|(?:\ [\w=-]+){1,6}?\ delete\ | gcloud\ storage\ rm\ \|.*\ (?:-r|--recursive)\s
    | gsutil\ \|(?:\ -m)?\ (?:rb|rm\ -[rR]\w*)\ | gh\ repo\ delete\ | (?:fly|flyctl)\ \|(?:\ \w+)?\ destroy\s
    | heroku\ \|\ (?:apps:destroy|pg:reset)\ | wrangler\ \|(?:\ d1|\ r2\ bucket|\ kv\ namespace)?\ delete\s""",
    re.VERBOSE,
)


def destroys_infrastructure(command: Command) -> bool:
    arguments = command.words[1:]
    if any(map(_ONLY_SHOWS.fullmatch, arguments)):
        return False
    return bool(_DESTRUCTIVE.match(f"{name_of(command)} | {' '.join(arguments)} "))
