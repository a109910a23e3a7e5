"""Finding where a chat was compressed. The log only shows that messages were dropped and others added."""

from apps.stores.formats.gemini_cli.log import Log, Message, Role
from apps.stores.formats.gemini_cli.parts import text_and_images

_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
_SUMMARY_TAGS = ("<state_snapshot>", "<scratchpad>")


def mark_compressions(log: Log) -> None:
    """Mark each summary and the messages that it brought along. Those that it replaced were not undone."""
    messages = list(log.messages.values())
    for place, message in enumerate(messages):
        if _is_summary(message, messages[place + 1 : place + 2]):
            message.role = Role.SUMMARY
            _settle(message, messages, messages[place + 1 :])


def _is_summary(message: Message, following: list[Message]) -> bool:
    if message.fields.get("type") != "user":
        return False
    _, text = _said(message)
    return (text.startswith(_SUMMARY_TAGS) and "</state_snapshot>" in text) or any(map(_acknowledges, following))


def _acknowledges(message: Message) -> bool:
    return _said(message) == ("gemini", _ACKNOWLEDGEMENT) and not message.fields.get("tokens")


def _settle(summary: Message, messages: list[Message], following: list[Message]) -> None:
    replaced = set()
    drops = []
    for message in messages:
        # The change that drops the history may come just before the one that adds the summary.
        if message.added < summary.added and message.dropped and message.dropped >= summary.added - 1:
            message.undone = False
            replaced.add(_said(message))
            drops.append(message.dropped)
    last_change = max(summary.added, min(drops, default=0))
    for message in following:
        if _acknowledges(message) or (summary.added <= message.added <= last_change and _said(message) in replaced):
            message.role = Role.CARRIED


def _said(message: Message) -> tuple[str, str]:
    text, _ = text_and_images(message.fields.get("content"))
    return str(message.fields.get("type")), text.strip()
