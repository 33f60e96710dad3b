"""Founding and joining a site. The gateway is stopped meanwhile."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from inkridge.core import Core
from inkridge.home import Home, HomeInUse
from inkridge.settings import SiteSettings, convert
from inkridge.settings_file import load_settings
from inkridge.site.bringing import admitted_again, bring_along, revoked_here
from inkridge.site.connection import Connection
from inkridge.site.errors import SiteError
from inkridge.site.following import catch_up
from inkridge.site.invitation import Invitation, invite
from inkridge.site.member import Site
from inkridge.site.membership import HIGHEST, Membership, distrust_records, forget_site
from inkridge.site.replica import Replica
from inkridge.site.sealing import Head, SiteKey
from inkridge.site.settings_table import AUTHORITY_FILE, write_table
from inkridge.store.keys import KEY_BYTES
from inkridge.store.records import Enrolment, Lockdown, Person
from inkridge.store.store import Store
from streamer.clock import Clock
from streamer.errors import BadInput
from streamer.files import replacing

FORMAT_VERSION = 1

ACTOR = "command line"


@contextmanager
def stopped_gateway(home: Home, config: Path | None, clock: Clock) -> Iterator[Core]:
    home.require_store()
    with ExitStack() as stack:
        try:
            stack.enter_context(home.lock())
        except HomeInUse as error:
            raise HomeInUse(f"{error}: stop the gateway first") from error
        settings = load_settings(config or home.settings)
        yield Core(settings, stack.enter_context(closing(Store.open(home))), clock)


def found(core: Core, address: str, ca_file: Path | None, password: str | None) -> dict[str, Any]:
    """Make a site in an empty database. `address` names its owner, whose login is not kept."""
    membership = Membership.of(core.store)
    if membership and membership.has_joined:
        raise BadInput("this gateway is in a site already: run `inkridge site leave` first")
    try:
        parts = urlsplit(address)
        anonymous = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        settings = convert({"database": anonymous}, SiteSettings, "", Path("the address"))
    except (ValueError, BadInput):
        # The address may hold a password, so it is not repeated.
        raise BadInput("write the address as postgresql://login@host:port/database") from None
    settings, key = replace(settings, ca_file=ca_file), os.urandom(KEY_BYTES)
    user, password = unquote(parts.username or ""), unquote(parts.password or "") or password
    with Connection(settings, user or None, password) as owner:
        if owner.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'inkridge'"):
            raise BadInput(
                "that database holds a site already: get a file from `inkridge site invite`, "
                "or drop its schema `inkridge` if no gateway uses it"
            )
        with owner.transaction():
            owner.execute(files("inkridge.site").joinpath("schema.sql").read_text())
            owner.execute("INSERT INTO head VALUES (%s)", SiteKey(key).seal(Head(), "head"))
            invitation = invite(owner, settings, key, core.settings.gateway, True, 0)
    return join(core, invitation, is_founder=True)


def join(
    core: Core, invitation: Invitation | None, discard: bool = False, is_founder: bool = False
) -> dict[str, Any]:
    """With no invitation, or the one that it has used, finish a join that was interrupted."""
    membership = Membership.of(core.store)
    if invitation and not (membership and _has_redeemed(core, membership, invitation)):
        membership = _redeem(core, invitation, membership, discard, is_founder)
    if membership is None:
        raise BadInput("name the file from `inkridge site invite`")
    settings = load_settings(core.settings.path).site
    if settings is None:
        raise BadInput(f"{core.settings.path} has no [site] table: put it back")
    if discard:
        distrust_records(core.store)
    site = Site(core, settings, membership)
    own = {person.id for person in core.directory.all(Person)} - site.replica.versions.keys()
    revoked = revoked_here(core)
    with core.editing, site.visit() as connection:
        if taken := site.claim_doors(connection):
            raise _doors_taken(taken)
        if not (site.standing.may_edit or membership.has_joined):
            # It may have lost its rights since the join began. What the site lacks must not stay.
            _require_nobody(len(own))
            distrust_records(core.store)
            site.replica = Replica(core, site.key)
        catch_up(site.replica, connection)
        notes = bring_along(site, connection) if site.standing.may_edit else []
        site.send_held(connection)
        site.check_in(connection)
    with core.store.database.transaction():
        site.silence.end()
        replace(membership, has_joined=True).save(core.store)
        core.audit("change", "site.join", actor=ACTOR)
    return {
        "gateway": membership.gateway,
        "may_edit": site.standing.may_edit,
        "people": len(core.directory.all(Person)),
        "enrolments": len(core.directory.all(Enrolment)),
        "brought": len(own),
        "notes": notes + admitted_again(core, revoked),
    }


def _redeem(
    core: Core, invitation: Invitation, old: Membership | None, discard: bool, is_founder: bool
) -> Membership:
    """Trade the invitation's password for one of this gateway's own, and get the site's key."""
    store, path = core.store, core.settings.path
    if invitation.gateway != core.settings.gateway:
        raise BadInput(
            f"the invitation is for {invitation.gateway}, and this is {core.settings.gateway}: "
            f"correct `gateway` in {path}, or make another"
        )
    password = secrets.token_urlsafe(32)
    with (
        _reaching(core, invitation) as settings,
        Connection(settings, invitation.role, invitation.password) as site,
        site.transaction(),
    ):
        if site.execute("SELECT format FROM site") != [(FORMAT_VERSION,)]:
            raise BadInput("the site was made by another release of Inkridge: use the same one")
        [(parcel,)] = site.execute("SELECT redeem(%s)", site.verifier(password))
        key = invitation.unwrap(parcel)
        is_return = old is not None and old.key == key
        if old and old.has_joined and not is_return:
            raise BadInput("this gateway is in another site: run `inkridge site leave` first")
        if taken := dict(site.execute("SELECT * FROM claim_doors(%s)", list(core.settings.doors))):
            raise _doors_taken(taken)
        [(may_edit,)] = site.execute("SELECT may_edit()")
        if not (discard or (is_return and old and old.has_joined)):
            _check_own_records(core, may_edit, is_founder)
        membership = Membership(
            gateway=invitation.gateway,
            role=invitation.role,
            password=password,
            key=key,
            is_founder=is_founder,
        )
        write_table(path, invitation)
        with store.database.transaction():
            if not is_return:
                forget_site(store)
                store.database.set(HIGHEST, invitation.sequence)
            if discard or not may_edit:
                distrust_records(store)
            membership.save(store)
    return membership


def _check_own_records(core: Core, may_edit: bool, is_founder: bool) -> None:
    if not may_edit:
        _require_nobody(len(core.directory.all(Person)))
    if core.directory.all(Lockdown) and not is_founder:
        raise BadInput("this gateway is in lockdown: end that, and start it again once joined")


def _require_nobody(people: int) -> None:
    if people:
        raise BadInput(
            f"a door-only gateway cannot bring its {people} people along: make it --administering "
            "and restrict it afterwards, or join with --discard to erase them"
        )


def _has_redeemed(core: Core, membership: Membership, invitation: Invitation) -> bool:
    if membership.role != invitation.role:
        return False
    try:
        with (
            _reaching(core, invitation) as settings,
            Connection(settings, membership.role, membership.password),
        ):
            return True
    except SiteError:
        return False


@contextmanager
def _reaching(core: Core, invitation: Invitation) -> Iterator[SiteSettings]:
    """Settings for the invitation's server, before the gateway's own are touched."""
    with Home(core.store.database.path.parent).scratch() as scratch:
        with replacing(scratch / AUTHORITY_FILE) as file:
            file.write((invitation.authority or "").encode())
        settings = convert({"database": invitation.database}, SiteSettings, "", Path("invitation"))
        yield replace(settings, ca_file=scratch / AUTHORITY_FILE if invitation.authority else None)


def _doors_taken(taken: dict[str, str]) -> BadInput:
    clashes = ", ".join(f"{gateway} has a door named {door}" for door, gateway in taken.items())
    return BadInput(f"{clashes}: a site's doors need different names, so rename this gateway's")
