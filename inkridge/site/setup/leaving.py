"""Leaving a site. Until its last step, an interruption leaves the gateway a member."""

from typing import Any

from inkridge.core import Core
from inkridge.progress import progress_bar, working
from inkridge.site.errors import SiteError
from inkridge.site.membership import Membership, forget_site
from inkridge.site.reading import catch_up, fetch_samples
from inkridge.site.setup.settings_table import remove_table
from inkridge.site.setup.stopped import ACTOR
from inkridge.site.site import Site
from inkridge.store.records import Person
from streamer.errors import BadInput


def leave(core: Core) -> dict[str, Any]:
    """Become a lone gateway, with a copy of the site's people as they are now."""
    membership, notes = Membership.of(core.store), []
    if membership and core.settings.site:
        site = Site(core, core.settings.site, membership)
        try:
            _take_leave(site)
        except SiteError as error:
            notes.append(f"the site was not told, so withdraw {membership.gateway} there: {error}")
            if site.replica.held:
                notes.append("the site has not heard of revocations made here: repeat them there")
            if lacking := len(site.replica.lacking_samples()):
                notes.append(f"{lacking} enrolments lack their samples: make them again")
    elif membership:
        notes.append(f"the site was not told, so withdraw {membership.gateway} there")
    elif not core.settings.site:
        raise BadInput("this gateway is in no site")
    remove_table(core.settings.path)
    with core.store.database.transaction():
        forget_site(core.store)
        core.audit("change", "site.leave", actor=ACTOR)
    return {"people": len(core.directory.all(Person)), "notes": notes}


def _take_leave(site: Site) -> None:
    with site.core.editing, site.uplink.visit() as connection:
        others = "SELECT may_edit FROM gateways WHERE state = 'member' AND name <> %s"
        rights = {may_edit for (may_edit,) in connection.execute(others, site.membership.gateway)}
        if site.uplink.terms.may_edit and rights == {False}:
            raise BadInput(
                "no other gateway administers the site, so nobody could revoke at its doors: "
                "first run `inkridge site allow NAME --administering`, or withdraw them"
            )
        with working("Catching up with the site"):
            catch_up(site.replica, connection)
            site.editor.send_held(connection)
        if awaited := len(site.replica.awaiting_samples):
            with progress_bar("Fetching samples") as advance:
                while fetched := fetch_samples(site.replica, connection):
                    advance(fetched / awaited)
        with working("Sending audit records"):
            while site.trail.ship(connection):
                pass
        connection.execute("SELECT withdraw(%s)", site.membership.gateway)
