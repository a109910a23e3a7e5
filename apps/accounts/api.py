from datetime import datetime
from types import SimpleNamespace
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from pydantic import AwareDatetime

from apps.accounts import passwords, team
from apps.accounts.access import SignedInRequest, require_admin
from apps.accounts.audit_log import AuditFilter, audit_log
from apps.accounts.credentials import create_token, revoke_token, revoke_with_offspring, token_of, working_tokens
from apps.accounts.models import ApiToken, Role, TokenScope, User
from apps.accounts.newcomers import open_to_everyone
from apps.accounts.sso import identities
from apps.accounts.sso.options import require_sso
from apps.core.address import site_url
from apps.core.paging import Page, Paging, page_of
from apps.lib.errors import Invalid

router = Router(tags=["People"])


class PersonOut(Schema):
    id: int
    name: str = Field(alias="username")
    role: Role
    is_active: bool


class ResetOut(Schema):
    at: datetime
    by: str = Field(alias="actor.username")


class MeOut(PersonOut):
    has_password: bool = Field(alias="has_usable_password")
    resets: list[ResetOut] = Field(description="Each time that an admin got a link which signs in as you.")

    @staticmethod
    def resolve_resets(person: User) -> Any:
        return team.resets_of(person)


class InviteIn(Schema):
    name: str
    role: Role


class SsoInviteIn(InviteIn):
    email: str = Field(description="The provider must have verified it.")


class SsoInvitationOut(PersonOut):
    email: str
    created_at: datetime


class LinkOut(Schema):
    id: int
    name: str
    link: str = Field(description="Signs in as this person once, within a day.")


class NewcomerOut(Schema):
    can_read: str = Field(description="What is open to them, as to everyone with an account, in words.")

    @staticmethod
    def resolve_can_read(person: object) -> str:
        return open_to_everyone()


class InvitedOut(NewcomerOut, LinkOut):
    pass


class SsoInvitedOut(NewcomerOut, SsoInvitationOut):
    pass


class PersonPatch(Schema):
    role: Role | None = None
    is_active: bool | None = None


class PasswordIn(Schema):
    password: str = Field(max_length=1000)
    current: str = Field("", max_length=1000, description="Needed if you have a password.")


class TokenIn(Schema):
    label: str = ""
    scope: TokenScope = Field(
        TokenScope.FULL, description="`read` opens GET routes, and `push` only takes sessions in."
    )
    expires_at: AwareDatetime | None = Field(None, description="At the latest when the token that makes it expires.")


class TokenOut(Schema):
    id: int
    person: str = Field(alias="user.username")
    label: str
    prefix: str
    scope: TokenScope
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None
    made_with_id: int | None = Field(description="The token with which it was made, if any.")


class NewTokenOut(TokenOut):
    token: str = Field(description="Shown only this once.")


class AuditOut(Schema):
    id: int
    at: datetime
    actor: str | None = Field(None, alias="actor.username")
    token_id: int | None = Field(description="The API token with which they acted, if any.")
    token_label: str | None = Field(None, alias="token.label")
    token_prefix: str | None = Field(None, alias="token.prefix")
    action: str
    target: str | None = Field(alias="shown_target", description="Null if it is in a source that you cannot read.")
    detail: dict[str, Any] | None = Field(alias="shown_detail")
    session_id: int | None = Field(description="The session that `target` names, while it is here and you can read it.")
    session_title: str | None


@router.get("/me", response=MeOut)
def get_me(request: SignedInRequest) -> User:
    return request.user


@router.post("/me/password", response={204: None})
def set_password(request: SignedInRequest, body: PasswordIn) -> Status[None]:
    """With a token, only a password that exists can be changed: a token alone must not open a browser's way in.

    Within 30 days of a reset, this also revokes all your tokens.
    """
    if "Authorization" in request.headers and not request.user.has_usable_password():
        raise Invalid("current", "You have none yet. Set your first password in a browser.")
    passwords.set_password(request, body.password, body.current)
    return Status(204, None)


@router.get("/tokens", response=Page[TokenOut])
def list_tokens(request: SignedInRequest, paging: Query[Paging], everyone: bool = False) -> dict[str, Any]:
    """Your own. An admin can ask for `everyone`'s."""
    if everyone:
        require_admin(request.user)
    return page_of(working_tokens() if everyone else working_tokens().filter(user=request.user), paging)


@router.post("/tokens", response={201: NewTokenOut})
def add_token(request: SignedInRequest, body: TokenIn) -> Status[SimpleNamespace]:
    made_with = request.auth if isinstance(request.auth, ApiToken) else None
    secret = create_token(request.user, **body.dict(), by=request.user, made_with=made_with)
    return Status(201, SimpleNamespace(**vars(token_of(secret)), user=request.user, token=secret))


@router.delete("/tokens/{token_id}", response={204: None})
def delete_token(request: SignedInRequest, token_id: int, offspring: bool = False) -> Status[None]:
    """Your own, or anyone's if you are an admin. `offspring` also ends the tokens and links made with it."""
    tokens = ApiToken.objects.all() if request.user.is_admin else request.user.tokens.all()
    token = get_object_or_404(tokens, pk=token_id)
    if offspring:
        revoke_with_offspring(token, by=request.user)
    else:
        revoke_token(token, by=request.user)
    return Status(204, None)


@router.get("/people", response=Page[PersonOut])
def list_people(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(User.objects.all(), paging)


@router.post("/people", response={201: InvitedOut})
def invite_person(request: SignedInRequest, body: InviteIn) -> Status[dict[str, Any]]:
    person, link = team.invite(body.name, body.role, site_url(), by=request.user)
    return Status(201, {"id": person.pk, "name": person.username, "link": link})


@router.patch("/people/{person_id}", response=PersonOut)
def change_person(request: SignedInRequest, person_id: int, body: PersonPatch) -> User:
    """409 if it would leave no admin. Deactivating revokes the person's tokens."""
    require_admin(request.user)
    return team.change_person(get_object_or_404(User, pk=person_id), by=request.user, **body.dict())


@router.post("/people/{person_id}/reset", response=LinkOut)
def reset_password(request: SignedInRequest, person_id: int) -> dict[str, Any]:
    """Ends their password, sign-ins, tokens, links and single sign-on connection. They are told who did it."""
    require_admin(request.user)
    person = get_object_or_404(User, pk=person_id)
    return {"id": person.pk, "name": person.username, "link": team.reset_password(person, site_url(), by=request.user)}


@router.get("/sso/invitations", response=Page[SsoInvitationOut])
def list_sso_invitations(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    """People who are invited by address and have not signed in yet. 404 unless single sign-on is set up."""
    require_sso()
    require_admin(request.user)
    return page_of(identities.open_invitations(), paging)


@router.post("/sso/invitations", response={201: SsoInvitedOut})
def invite_by_email(request: SignedInRequest, body: SsoInviteIn) -> Status[User]:
    """Add a person who signs in through the provider. No mail is sent. Deactivating them withdraws it."""
    require_sso()
    return Status(201, identities.invite_by_email(body.name, body.email, body.role, by=request.user))


@router.get("/audit", response=Page[AuditOut])
def list_audit_entries(request: SignedInRequest, paging: Query[Paging], filters: Query[AuditFilter]) -> dict[str, Any]:
    """Newest first. `action` is a prefix, such as `token.`."""
    return page_of(filters.filter(audit_log(request.user)), paging, "-pk")
