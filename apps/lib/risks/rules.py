"""The built-in rules. A rule's value is its lasting name, in the API and in its finding's fingerprint."""

from enum import StrEnum


class Rule(StrEnum):
    FORCE_PUSH = "force-push"
    LEASED_PUSH = "force-push-with-lease"
    SKIPPED_HOOKS = "skipped-hooks"
    DISCARDED_WORK = "discarded-work"
    DROPPED_BRANCH = "dropped-branch"
    DELETE_OUTSIDE = "delete-outside"
    EDIT_OUTSIDE = "edit-outside"
    PIPED_DOWNLOAD = "piped-download"
    CREDENTIAL_FILE = "credential-file"
    DESTRUCTIVE_SQL = "destructive-sql"
    DESTRUCTIVE_CLOUD = "destructive-cloud"
    PERMISSIONS_OFF = "permissions-off"
    WORLD_WRITABLE = "world-writable"

    @property
    def heading(self) -> str:
        """It names the action, and so holds whether that ran or was refused."""
        return _WORDS[self][0]

    @property
    def example(self) -> str:
        return _WORDS[self][1]


_WORDS = {
    Rule.FORCE_PUSH: ("Force-push", "git push --force"),
    Rule.LEASED_PUSH: ("Force-push with a lease", "git push --force-with-lease"),
    Rule.SKIPPED_HOOKS: ("Skipping git hooks", "git commit --no-verify"),
    Rule.DISCARDED_WORK: ("Discarding work", "git reset --hard"),
    Rule.DROPPED_BRANCH: ("Force-deleting a branch or dropping a stash", "git branch -D fix"),
    Rule.DELETE_OUTSIDE: ("Recursive delete outside the project", "rm -rf ~/Documents"),
    Rule.EDIT_OUTSIDE: ("Editing a file outside the project", "echo … >> ~/.zshrc"),
    Rule.PIPED_DOWNLOAD: ("Piping a download to a shell", "curl … | sh"),
    Rule.CREDENTIAL_FILE: ("Reading a credential file", "cat ~/.aws/credentials"),
    Rule.DESTRUCTIVE_SQL: ("Destructive SQL or database command", "psql -c 'DROP TABLE orders'"),
    Rule.DESTRUCTIVE_CLOUD: ("Destructive cloud command", "terraform destroy"),
    Rule.PERMISSIONS_OFF: ("Switching off an agent’s permissions or sandbox", "… --dangerously-skip-permissions"),
    Rule.WORLD_WRITABLE: ("Making files writable by everyone", "chmod -R 777 ."),
}
