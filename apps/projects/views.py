from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.forms import show_refusal
from apps.core.tables import Cell, Column, Table, attributes
from apps.core.templatetags.formats import number, when
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.projects import changing
from apps.projects.forms import MergeForm, ProjectForm, RenameForm
from apps.projects.listing import Project, visible_projects


def _name_cell(project: Project) -> Cell:
    return Cell(project.name, f"{reverse('sessions:list')}?{urlencode({'project': project.name})}")


COLUMNS = [
    Column("Project", attributes("name"), _name_cell),
    Column(
        "Remotes or folders",
        {"remotes": lambda row: "\n".join(row.remotes), "folders": lambda row: "\n".join(row.folders)},
        template="projects/_places.html",
    ),
    Column("Sessions", attributes("sessions"), lambda row: Cell(number(row.sessions)), numeric=True, label="Sessions"),
    Column("Last active", attributes("active_at"), lambda row: Cell(when(row.active_at)), numeric=True, css="muted"),
]


@require_safe
def projects(request: SignedInRequest) -> HttpResponseBase:
    if request.GET.get("format") == "csv":
        return Table(COLUMNS, visible_projects(request.user)).download("projects")
    return _page(request)


@require_POST
def merge(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = MergeForm(request.POST)
    if form.is_valid():
        try:
            change = changing.merge_project(request.user, **form.cleaned_data)
        except (Invalid, NotFound) as refusal:
            show_refusal(form, refusal)
        else:
            messages.success(request, f"{change.former} is now part of {change.name}.")
            return redirect("projects:projects")
    return _page(request, 422, merge_form=form)


@require_POST
def rename(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = RenameForm(request.POST)
    if form.is_valid():
        try:
            change = changing.rename_project(request.user, **form.cleaned_data)
        except (Invalid, NotFound) as refusal:
            show_refusal(form, refusal)
        else:
            messages.success(request, f"{change.former} is now called {change.name}.")
            return redirect("projects:projects")
    return _page(request, 422, rename_form=form)


@require_POST
def undo(request: SignedInRequest, change_id: int) -> HttpResponse:
    try:
        change = changing.undo_change(request.user, change_id)
    except (Conflict, NotFound) as refusal:
        messages.warning(request, str(refusal))
    else:
        messages.success(request, f"The {change.action} of {change.former} is undone.")
    return redirect("projects:projects")


def _page(request: SignedInRequest, status: int = 200, **refused: ProjectForm) -> HttpResponse:
    listed = visible_projects(request.user)
    forms = {"merge_form": MergeForm(), "rename_form": RenameForm(), **refused}
    for form in forms.values():
        form.offer([project.name for project in listed])
    context = {"table": Table(COLUMNS, listed), "changes": changing.visible_changes(request.user), **forms}
    return render(request, "projects/projects.html", context, status=status)
