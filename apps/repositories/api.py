from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest, require_admin
from apps.accounts.people import user_named
from apps.core.paging import Page, Paging, page_of
from apps.lib.errors import Invalid
from apps.repositories.adding import add_repository
from apps.repositories.addresses import pull_in
from apps.repositories.behind import FoundCommit, find_commit, listed_commits, with_sessions
from apps.repositories.jobs import read_and_link
from apps.repositories.models import Repository
from apps.repositories.pulls import FoundPull, find_pull
from apps.sources.models import Visibility

router = Router(tags=["Repositories"])


class RepositoryIn(Schema):
    address: str = Field(description="A folder on the server, or a URL. A password in it is dropped.")
    owner: str | None = Field(None, description="Without one, you own what the team cannot read.")
    visibility: Visibility = Visibility.TEAM


class RepositoryOut(Schema):
    source_id: int = Field(description="Its settings, problems and purge are under `/sources/{id}`.")
    name: str = Field(alias="source.name")
    address: str = Field(alias="source.path")
    is_mirror: bool
    remote: str = Field(description="As `host/owner/name`. Empty if it has none.")
    synced_at: datetime | None = Field(alias="source.synced_at", description="Null until it has been read.")
    problem: str | None = Field(description="Why it could not be fetched or read, the last time. Null if it could.")

    @staticmethod
    def resolve_problem(repository: Repository) -> str | None:
        return next((problem.message for problem in repository.source.problems.all()), None)


class BehindOut(Schema):
    session_id: int = Field(alias="session.pk")
    title: str = Field(alias="session.title")
    evidence: str
    step_key: str = Field(alias="step.key")
    step_session_id: int = Field(alias="step.session_id", description="Another only if the step is a subagent’s.")


class CommitOut(Schema):
    sha: str = Field(description="As short as it was printed, if no repository has it.")
    subject: str
    source_id: int | None = Field(None, alias="stored.repository_id")
    author: str | None = Field(None, alias="stored.author")
    authored_at: datetime | None = Field(None, alias="stored.authored_at")
    committed_at: datetime | None = Field(None, alias="stored.committed_at")
    pull_request_number: int | None = Field(None, alias="stored.pull", description="Of the one that merged it.")
    sessions: list[BehindOut] = Field(description="The likeliest first.")


class PullOut(Schema):
    remote: str
    number: int
    title: str
    merge_sha: str | None = Field(None, alias="merge.sha", description="Null unless a repository shows it merged.")
    commits: list[CommitOut]
    sessions: list[BehindOut]


@router.get("/repositories", response=Page[RepositoryOut])
def list_repositories(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    repositories = Repository.objects.visible_to(request.user).select_related("source")
    return page_of(repositories.prefetch_related("source__problems"), paging)


@router.post("/repositories", response={201: RepositoryOut})
def post_repository(request: SignedInRequest, body: RepositoryIn) -> Status[Repository]:
    """Add a repository, and answer when its commits are linked. A failed fetch is its `problem`. Admins only."""
    require_admin(request.user)
    owner = user_named(body.owner) if body.owner else None
    repository = add_repository(body.address, by=request.user, owner=owner, visibility=body.visibility)
    read_and_link(repository)
    return Status(201, Repository.objects.get(pk=repository.pk))


@router.get("/commits", response=Page[CommitOut])
def list_commits(
    request: SignedInRequest, paging: Query[Paging], source_id: int | None = None, linked: bool = False
) -> dict[str, Any]:
    """The commits of the repositories' branches, the latest first. With `linked`, only those that have a session."""
    page = page_of(listed_commits(request.user, source_id, only_linked=linked), paging, "-committed_at")
    return page | {"items": with_sessions(request.user, page["items"])}


@router.get("/commits/{sha}", response=CommitOut)
def get_commit(request: SignedInRequest, sha: str) -> FoundCommit:
    """A commit that a repository has or a session printed, by at least 7 characters of its hash. 409 if several do."""
    return find_commit(request.user, sha)


@router.get("/pull-request", response=PullOut)
def get_pull_request(request: SignedInRequest, url: str) -> FoundPull:
    """A pull request that a session opened or a repository has merged, by its address on the git host."""
    address = pull_in(url)
    if not address:
        raise Invalid("url", "Give an address such as https://github.com/acme/shop/pull/12.")
    return find_pull(request.user, address.remote, address.number)
