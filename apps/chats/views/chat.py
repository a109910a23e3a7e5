from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from django.urls import reverse
from django.utils.http import urlencode

from apps.accounts.access import SignedInRequest
from apps.chats import editing, forms
from apps.chats.models import CHAT_FORMATS, Chat
from apps.chats.reading import open_store, stored_chat
from apps.chats.views.stores import list_url, stores_to_write_to
from apps.core.forms import EditForm
from apps.core.next_page import next_page_or
from apps.core.templatetags.formats import counted
from apps.sources.models import Source
from apps.stores.editing.chats import Message
from apps.stores.editing.unmasking import masked
from apps.writeback.access import writable_session
from apps.writeback.native_ids import written_session
from apps.writeback.views.answers import confirmation_page, finished, form_page, posted


def new(request: SignedInRequest) -> HttpResponse:
    sources = stores_to_write_to(request)
    initial = {"source_id": request.GET.get("source"), "folder": request.GET.get("folder")}

    def act(data: dict[str, Any]) -> HttpResponse:
        source = data["source_id"]
        messages = [Message("user", data["content"])] if data["content"].strip() else []
        outcome = editing.create(source, None, data["title"], messages, data["folder"]).run(request.user)
        chat = written_session(source, outcome.result.id)
        return finished(request, outcome, "The chat was created.", chat.get_absolute_url())

    form = forms.NewChatForm(posted(request), sources=sources, initial=initial)
    context = {"heading": "New chat", "verb": "Create chat", "back": reverse("chats:list")}
    return form_page(request, form, act, "chats/form.html", folders=_folders(sources), **context)


def rename(request: SignedInRequest, session_id: int) -> HttpResponse:
    return _change(request, session_id, forms.RenameForm, "Rename", "The chat was renamed.")


def move(request: SignedInRequest, session_id: int) -> HttpResponse:
    return _change(request, session_id, forms.MoveForm, "Move", "The chat was moved.")


def _change(request: SignedInRequest, session_id: int, form_type: type[EditForm], verb: str, done: str) -> HttpResponse:
    session = writable_session(request.user, session_id, *CHAT_FORMATS)
    chat = stored_chat(open_store(session.source), session.native_id)
    form = form_type(posted(request), initial={"title": masked(chat.title), "folder": masked(chat.folder)})
    back = next_page_or(request, session.get_absolute_url())

    def act(data: dict[str, Any]) -> HttpResponse:
        return finished(request, editing.change(session, **form.changes).run(request.user), done, back)

    context = {"heading": f"{verb} “{session}”", "verb": verb, "back": back}
    return form_page(request, form, act, "chats/form.html", folders=_folders([session.source]), **context)


def add_message(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, *CHAT_FORMATS)
    back = session.get_absolute_url()

    def act(data: dict[str, Any]) -> HttpResponse:
        outcome = editing.add_message(session, Message(**data)).run(request.user)
        last = session.steps.filter(gone=False).last()
        place = f"{back}?{urlencode({'step': last.key})}" if last else back
        return finished(request, outcome, "The message was added.", place)

    context = {"heading": f"Add a message to “{session}”", "verb": "Add message", "back": back}
    lead = "It is written to the chat's file. No model is asked to answer it."
    return form_page(request, forms.MessageForm(posted(request)), act, lead=lead, **context)


def delete(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = writable_session(request.user, session_id, *CHAT_FORMATS)
    chat = open_store(session.source).get(session.native_id)
    what_goes = f"The chat and its {counted(len(chat.messages), 'message')} go" if chat else "The chat goes"
    return confirmation_page(
        request,
        editing.delete(session),
        done=lambda _: f"“{session}” was deleted.",
        then=next_page_or(request, list_url(session.source)),
        heading=f"Delete “{session}”?",
        lead=f"{what_goes} from {session.source} and from Chats. It stays readable under Sessions, as archived.",
        verb="Delete chat",
        back=next_page_or(request, session.get_absolute_url()),
    )


def _folders(sources: Sequence[Source]) -> list[str]:
    chats = Chat.objects.in_store().filter(source__in=sources).exclude(folder="")
    return sorted(chats.values_list("folder", flat=True).distinct(), key=str.casefold)
