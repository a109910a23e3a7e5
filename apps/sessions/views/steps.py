"""One step, and the parts of it that are fetched on demand."""

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.sessions import outputs
from apps.sessions.access import step_of, visible_session
from apps.sessions.content import Content
from apps.sessions.display import ShownStep, opened_step
from apps.sessions.downloads import image_file, output_file, packed_output
from apps.sessions.models import Session, Step
from apps.sessions.views.parameters import asked_terms, number_in, step_context

MAX_OFFSET = 2**62


def step(request: SignedInRequest, session_id: int, template: str = "sessions/step.jinja") -> HttpResponse:
    """Draw an opened step, by default for a side panel."""
    session = visible_session(request.user, session_id)
    shown = opened_step(session, _asked_step(request, session), asked_terms(request))
    shown.as_recorded = "recorded" in request.GET
    shown.whole = "whole" in request.GET or shown.as_recorded or shown.hides_terms
    return render(request, template, {"session": session, "shown": shown, **step_context(request, nested=True)})


def body(request: SignedInRequest, session_id: int) -> HttpResponse:
    """With htmx, draw what an opened row holds. Without, the whole step on a page of its own."""
    return step(request, session_id, "sessions/step_body.jinja" if request.htmx else "sessions/step.html")


def output(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    shown = ShownStep(session, _asked_step(request, session), Content(), terms=asked_terms(request))
    start = number_in(request, "start", MAX_OFFSET)
    end = number_in(request, "end", MAX_OFFSET) or None
    context = {"shown": shown, "piece": outputs.piece_of(packed_output(shown.step), start, end)}
    return render(request, "sessions/step_output.jinja", context | step_context(request, nested=True))


def download(request: SignedInRequest, session_id: int) -> StreamingHttpResponse:
    return output_file(_asked_step(request, visible_session(request.user, session_id)))


def image(request: SignedInRequest, session_id: int) -> HttpResponse:
    return image_file(_asked_step(request, visible_session(request.user, session_id)), number_in(request, "number"))


def _asked_step(request: SignedInRequest, session: Session) -> Step:
    return step_of(session, request.GET.get("step", ""))
