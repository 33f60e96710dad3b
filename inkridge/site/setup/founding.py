"""Makes a site in an empty database, which its first gateway then joins like any other."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from inkridge.core import Core
from inkridge.site.connection import Connection, reaching
from inkridge.site.membership import Membership
from inkridge.site.sealing import Head, SiteKey
from inkridge.site.setup.invitation import invite
from inkridge.site.setup.joining import join
from inkridge.store.keys import KEY_BYTES
from streamer.errors import BadInput


def found(core: Core, address: str, ca_file: Path | None, password: str | None) -> dict[str, Any]:
    """`address` names the database's owner, whose login is not kept."""
    membership = Membership.of(core.store)
    if membership and membership.has_joined:
        raise BadInput("this gateway is in a site already: run `inkridge site leave` first")
    try:
        parts = urlsplit(address)
        anonymous = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        settings = reaching(anonymous, ca_file)
    except (ValueError, BadInput):
        # The address may hold a password, so it is not repeated.
        raise BadInput("write the address as postgresql://login@host:port/database") from None
    user, password = unquote(parts.username or ""), unquote(parts.password or "") or password
    key, invitation = os.urandom(KEY_BYTES), None
    was_interrupted = membership and core.settings.site and core.settings.site.database == anonymous
    with Connection(settings, user or None, password) as owner:
        if not owner.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'inkridge'"):
            with owner.transaction():
                owner.execute(files("inkridge.site").joinpath("schema.sql").read_text())
                owner.execute("INSERT INTO head VALUES (%s)", SiteKey(key).seal(Head(), "head"))
                gateway = core.settings.gateway
                invitation = invite(owner, settings, key, gateway, may_edit=True, sequence=0)
        elif not was_interrupted:
            raise BadInput(
                "that database holds a site already: get a file from `inkridge site invite`, "
                "or drop its schema `inkridge` if no gateway uses it"
            )
    return join(core, invitation, is_founder=True)
