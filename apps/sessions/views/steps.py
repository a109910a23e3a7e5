"""One step, and the parts of it that are fetched on demand."""

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.sessions import outputs
from apps.sessions.access import step_of, visible_session
from apps.sessions.display import ShownStep, opened_step
from apps.sessions.downloads import image_file, output_file, packed_output
from apps.sessions.marking import terms_of
from apps.sessions.markup import STEPS, StepPage
from apps.sessions.models import Session, Step
from apps.sessions.views.parameters import number_in

MAX_OFFSET = 2**62


def step(request: SignedInRequest, session_id: int) -> HttpResponse:
    """For a side panel."""
    return HttpResponse(STEPS["step"](_opened(request, session_id), StepPage.of(request)))


def body(request: SignedInRequest, session_id: int) -> HttpResponse:
    """With htmx, what an opened row holds. Without, the whole step on a page of its own."""
    shown, page = _opened(request, session_id), StepPage.of(request)
    if request.htmx:
        return HttpResponse(STEPS["body"](shown, page))
    context = {"session": shown.session, "step": shown.step, "shown": shown, "drawn": STEPS["step"](shown, page)}
    return render(request, "sessions/step.html", context)


def output(request: SignedInRequest, session_id: int) -> HttpResponse:
    _, asked = _asked(request, session_id)
    start, end = number_in(request, "start", MAX_OFFSET) or 0, number_in(request, "end", MAX_OFFSET)
    piece = outputs.piece_of(packed_output(asked), start, end)
    return HttpResponse(STEPS["piece"](piece, asked, terms_of(request.GET.get("q", "")), StepPage.of(request)))


def download(request: SignedInRequest, session_id: int) -> StreamingHttpResponse:
    return output_file(_asked(request, session_id)[1])


def image(request: SignedInRequest, session_id: int) -> HttpResponse:
    return image_file(_asked(request, session_id)[1], number_in(request, "number") or 0)


def _asked(request: SignedInRequest, session_id: int) -> tuple[Session, Step]:
    session = visible_session(request.user, session_id)
    return session, step_of(session, request.GET.get("step", ""))


def _opened(request: SignedInRequest, session_id: int) -> ShownStep:
    session, asked = _asked(request, session_id)
    shown = opened_step(session, asked, terms_of(request.GET.get("q", "")))
    shown.whole = "whole" in request.GET
    return shown
