"""Members, invitations, agreement, and one's own account."""

from dataclasses import dataclass

from pydantic import Field

from fewlabel.errors import ConflictError
from fewlabel.projects import accounts, agreement, members
from fewlabel.projects.actions import Done
from fewlabel.projects.members import Invitation, Member, Role
from fewlabel.web.access import Visit, Visiting, Who, allow
from fewlabel.web.api.shared import Body, SmallId, api_router

router = api_router("Team", "")


@dataclass(frozen=True)
class Team:
    members: list[Member]
    invitations: list[Invitation]


@dataclass(frozen=True)
class Secret:
    """Shown once."""

    secret: str


class NewRole(Body):
    role: Role = Role.ANNOTATOR


class NewInvitation(NewRole):
    days: float = Field(default=members.INVITATION_DAYS, gt=0, le=90)


class NewToken(Body):
    name: str


class NewPassword(Body):
    old: str = Field(max_length=accounts.LONGEST_PASSWORD)
    new: str


@router.get("/projects/{name}/team")
@allow(Who.OWNERS)
def get_team(visit: Visiting) -> Team:
    with visit.read() as scope:
        return Team(members.list_members(scope), members.list_invitations(scope))


@router.get("/projects/{name}/agreement")
@allow(Who.OWNERS)
def get_agreement(visit: Visiting) -> agreement.Agreement:
    """Krippendorff's alpha, overall and for each label, and each person's count and pace."""
    with visit.read() as scope:
        return agreement.agreement(scope)


@router.post("/projects/{name}/invitations")
@allow(Who.OWNERS)
def invite(visit: Visiting, invitation: NewInvitation) -> Secret:
    """A link that one person can use."""
    _need_accounts(visit)
    with visit.write() as scope:
        secret = members.invite(scope, invitation.role, invitation.days)
    origin = visit.site.origin or f"{visit.request.url.scheme}://{visit.request.url.netloc}"
    return Secret(f"{origin}{visit.site.prefix}/join/{secret}")


@router.delete("/projects/{name}/invitations/{invitation_id}")
@allow(Who.OWNERS)
def withdraw_invitation(visit: Visiting, invitation_id: SmallId) -> Done:
    with visit.write() as scope:
        members.withdraw_invitation(scope, invitation_id)
    return Done(None, "Withdrew the invitation")


@router.put("/projects/{name}/members/{person_id}")
@allow(Who.OWNERS)
def change_role(visit: Visiting, person_id: SmallId, change: NewRole) -> Done:
    with visit.write() as scope:
        members.set_role(scope, person_id, change.role)
    return Done(None, "Changed the role")


@router.delete("/projects/{name}/members/{person_id}")
@allow(Who.OWNERS)
def remove_member(visit: Visiting, person_id: SmallId) -> Done:
    """Their answers stay."""
    with visit.write() as scope:
        members.set_role(scope, person_id, None)
    return Done(None, "Removed the member")


@router.get("/tokens")
@allow(Who.SIGNED_IN)
def list_tokens(visit: Visiting) -> list[accounts.Token]:
    return accounts.list_tokens(visit.store, visit.person.id)


@router.post("/tokens")
@allow(Who.SIGNED_IN)
def create_token(visit: Visiting, token: NewToken) -> Secret:
    """Send it as `Authorization: Bearer TOKEN`. It can do all that you can."""
    _need_accounts(visit)
    return Secret(accounts.create_token(visit.store, visit.person.id, token.name))


@router.delete("/tokens/{token_id}")
@allow(Who.SIGNED_IN)
def revoke_token(visit: Visiting, token_id: SmallId) -> Done:
    accounts.revoke_token(visit.store, visit.person.id, token_id)
    return Done(None, "Revoked the token")


@router.put("/password")
@allow(Who.SIGNED_IN)
def change_password(visit: Visiting, password: NewPassword) -> Done:
    """This signs you out everywhere, and revokes your API tokens."""
    _need_accounts(visit)
    accounts.check_password(visit.store, visit.person.name, password.old, visit.address)
    accounts.set_password(visit.store, visit.person.name, password.new)
    return Done(None, "Changed the password and revoked your API tokens; sign in again")


def _need_accounts(visit: Visit) -> None:
    if visit.alone:
        raise ConflictError("There are no accounts yet; make one with `fewlabel user add NAME`.")
