"""A site of many gateways, which share their people, policy and audit trail through PostgreSQL."""

from importlib.util import find_spec

from streamer.errors import BadInput


def require_extra() -> None:
    if find_spec("psycopg") is None:
        raise BadInput("a site needs its extra: run `pip install 'inkridge[site]'`")
