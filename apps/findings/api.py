from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Status

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.core.paging import Page, Paging, page_of, page_of_list
from apps.findings import changing, merging, schemas, watching
from apps.findings.evidence import described, telling, with_sessions
from apps.findings.filters import FindingFilters
from apps.findings.listing import Selection, listed, occurrences_of, visible_finding, with_trends
from apps.findings.loaded_configs import loaded_configs
from apps.findings.prompts import prompt_for
from apps.findings.trends import CHART_BARS

router = Router(tags=["Findings"])


@router.get("/findings", response=Page[schemas.FindingOut])
def list_findings(request: SignedInRequest, filters: Query[FindingFilters], paging: Query[Paging]) -> Any:
    """The most important first, in every state unless one is asked for."""
    return page_of_list(listed(filters.selection(request.user)), paging)


@router.post("/findings", response={201: schemas.FindingOut})
def create_watch(request: SignedInRequest, body: schemas.WatchIn) -> Any:
    """Make a watch: a finding whose occurrences are the steps that a search finds."""
    finding = watching.create_watch(body.title, body.query, by=request.user)
    return Status(201, visible_finding(request.user, finding.pk))


@router.get("/findings/{int:finding_id}", response=schemas.WholeFindingOut)
def get_finding(request: SignedInRequest, finding_id: int) -> Any:
    """Here and below, the id of a merged finding stands for the one that it was merged into."""
    [row] = with_trends([visible_finding(request.user, finding_id)], Selection(request.user), CHART_BARS)
    return row


@router.patch("/findings/{int:finding_id}", response=schemas.FindingOut)
def change_finding(request: SignedInRequest, finding_id: int, body: schemas.FindingChangeIn) -> Any:
    row = visible_finding(request.user, finding_id)
    require_reviewer(request.user)
    with transaction.atomic():
        if body.state:
            changing.set_state(row, body.state, by=request.user)
        if "assignee" in body.model_fields_set:
            changing.assign(row.finding, body.assignee or "", by=request.user)
    return visible_finding(request.user, finding_id)


@router.delete("/findings/{int:finding_id}", response={204: None})
def delete_watch(request: SignedInRequest, finding_id: int) -> Any:
    """Only a watch can be deleted, by its owner or an admin."""
    watching.delete_watch(visible_finding(request.user, finding_id).finding, by=request.user)
    return Status(204, None)


@router.get("/findings/{int:finding_id}/occurrences", response=Page[schemas.OccurrenceOut])
def list_finding_occurrences(request: SignedInRequest, finding_id: int, paging: Query[Paging]) -> Any:
    """The latest first."""
    occurrences = occurrences_of(visible_finding(request.user, finding_id).finding, request.user)
    page = page_of(with_sessions(occurrences), paging, "-at")
    return {**page, "items": described(page["items"])}


@router.get("/findings/{int:finding_id}/configs", response=Page[schemas.LoadedConfigOut])
def list_finding_configs(request: SignedInRequest, finding_id: int, paging: Query[Paging]) -> Any:
    """The instruction files, settings and agents that its sessions loaded."""
    occurrences = occurrences_of(visible_finding(request.user, finding_id).finding, request.user)
    return page_of_list(loaded_configs(occurrences, request.user), paging)


@router.get("/findings/{int:finding_id}/prompt", response=schemas.FindingPromptOut)
def get_finding_prompt(request: SignedInRequest, finding_id: int) -> Any:
    """A prompt with its evidence, for your own agent."""
    row = visible_finding(request.user, finding_id)
    occurrences = occurrences_of(row.finding, request.user)
    return {"prompt": prompt_for(row, telling(occurrences), loaded_configs(occurrences, request.user))}


@router.get("/findings/{int:finding_id}/comments", response=Page[schemas.FindingCommentOut])
def list_finding_comments(request: SignedInRequest, finding_id: int, paging: Query[Paging]) -> Any:
    return page_of(merging.comments_on(visible_finding(request.user, finding_id).finding, request.user), paging)


@router.post("/findings/{int:finding_id}/comments", response={201: schemas.FindingCommentOut})
def add_finding_comment(request: SignedInRequest, finding_id: int, body: schemas.FindingCommentIn) -> Any:
    finding = visible_finding(request.user, finding_id).finding
    return Status(201, changing.add_comment(finding, body.body, by=request.user))


@router.delete("/findings/{int:finding_id}/comments/{int:comment_id}", response={204: None})
def delete_finding_comment(request: SignedInRequest, finding_id: int, comment_id: int) -> Any:
    comments = merging.comments_on(visible_finding(request.user, finding_id).finding, request.user)
    changing.delete_comment(get_object_or_404(comments, pk=comment_id), by=request.user)
    return Status(204, None)


@router.post("/findings/{int:finding_id}/merge", response=schemas.FindingOut)
def merge_finding(request: SignedInRequest, finding_id: int, body: schemas.FindingMergeIn) -> Any:
    """Count this finding as part of another of its kind, and answer with that one."""
    finding = visible_finding(request.user, finding_id).finding
    merging.merge(finding, visible_finding(request.user, body.into).finding, by=request.user)
    return visible_finding(request.user, body.into)


@router.get("/findings/{int:finding_id}/merged", response=Page[schemas.PartOut])
def list_merged_findings(request: SignedInRequest, finding_id: int, paging: Query[Paging]) -> Any:
    return page_of_list(merging.parts_of(visible_finding(request.user, finding_id).finding, request.user), paging)


@router.delete("/findings/{int:finding_id}/merged/{int:part_id}", response={204: None})
def unmerge_finding(request: SignedInRequest, finding_id: int, part_id: int) -> Any:
    """Undo a merge."""
    merging.unmerge(visible_finding(request.user, finding_id).finding, part_id, by=request.user)
    return Status(204, None)
