"""Audited actions in words. Each reads on into the name of what it was done to."""

_LABELS = {
    "backup.create": "Backed up",
    "backup.restore": "Restored from",
    "budget.set": "Set the budget",
    "change.undo": "Undid a change to",
    "chat.add_message": "Added a message to",
    "chat.create": "Created the chat",
    "chat.delete": "Deleted the chat",
    "chat.export_exact": "Exported unmasked chats of",
    "chat.import": "Imported chats into",
    "chat.move": "Moved the chat",
    "chat.rename": "Renamed the chat",
    "chat.save": "Saved the chat",
    "chat.wipe": "Wiped the chats of",
    "comment.delete": "Deleted a comment on",
    "config.create": "Created the config",
    "config.delete": "Deleted the config",
    "config.edit": "Edited the config",
    "config.rename": "Renamed the config",
    "config.restore": "Restored the config",
    "link.create": "Made a sign-in link for",
    "password.reset": "Reset the password of",
    "password.set": "Set the password of",
    "price.refresh": "Refreshed",
    "price.remove": "Removed the price of",
    "price.set": "Set the price of",
    "queue.delete": "Deleted the queue",
    "samples.load": "Loaded the samples",
    "samples.remove": "Removed the samples",
    "session.add_events": "Added events to",
    "session.add_messages": "Added messages to",
    "session.compact": "Marked a compaction in",
    "session.create": "Created a session for",
    "session.delete": "Deleted the session",
    "session.purge": "Purged the session",
    "session.rename": "Renamed the session",
    "session.save_copy": "Saved a copy as",
    "session.unname": "Took back the title given to",
    "session.update_meta": "Changed the details of",
    "snapshot.write": "Wrote a snapshot of",
    "source.add": "Added the source",
    "source.change": "Changed the source",
    "source.expire": "Purged old sessions of",
    "source.purge": "Purged the source",
    "sso.connect": "Connected single sign-on for",
    "sso.disconnect": "Disconnected single sign-on for",
    "thread.copy": "Copied a thread to",
    "thread.delete": "Deleted the thread",
    "thread.delete_checkpoints": "Deleted checkpoints of",
    "thread.fork": "Forked a thread to",
    "thread.prune": "Pruned the thread",
    "thread.put": "Added a checkpoint to",
    "thread.update_state": "Updated the state of",
    "token.create": "Made the token",
    "token.revoke": "Revoked the token",
    "turn.record": "Recorded a turn in",
    "user.add": "Added the person",
    "user.deactivate": "Deactivated",
    "user.reactivate": "Reactivated",
    "user.remove": "Removed the person",
    "user.role": "Changed the role of",
    "webhook.remove": "Removed the webhook to",
    "webhook.set": "Set the webhook to",
}
_SUBJECTS = {
    "Configs": ("config",),
    "People and tokens": ("link", "password", "sso", "token", "user"),
    "Prices": ("budget", "price"),
    "Reviews": ("comment", "queue", "webhook"),
    "Sources and backups": ("backup", "samples", "source"),
}


def in_words(action: str) -> str:
    return _LABELS.get(action, action)


def subject_of(action: str) -> str:
    """The heading under which a menu lists it."""
    noun = action.partition(".")[0]
    return next((subject for subject, nouns in _SUBJECTS.items() if noun in nouns), "Sessions and chats")
