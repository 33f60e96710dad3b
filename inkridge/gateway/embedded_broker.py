"""A small broker inside the gateway, for a box that has none: loopback only, with a password."""

import hmac
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from amqtt.broker import Broker as Server
from amqtt.errors import BrokerError
from amqtt.plugins.base import BaseAuthPlugin

from streamer.broker import Broker
from streamer.errors import BadInput


class OneLogin(BaseAuthPlugin):  # type: ignore[misc]
    @dataclass
    class Config:
        username: str = ""
        password: str = ""

    async def authenticate(self, *, session: Any) -> bool:
        given = f"{session.username}\n{session.password}".encode()
        return hmac.compare_digest(
            given, f"{self.config.username}\n{self.config.password}".encode()
        )


@asynccontextmanager
async def embedded_broker(broker: Broker) -> AsyncIterator[None]:
    for talkative in ("amqtt", "transitions"):
        logging.getLogger(talkative).setLevel(logging.CRITICAL)
    login = {"username": broker.username, "password": broker.password}
    server = Server(
        {
            "listeners": {"default": {"type": "tcp", "bind": broker.address}},
            "plugins": {f"{__name__}.{OneLogin.__name__}": login},
        }
    )
    try:
        await server.start()
    except BrokerError as error:
        cause = error.__cause__ or error
        raise BadInput(
            f"mqtt.port: the embedded broker cannot use {broker.address}: {cause}"
        ) from error
    try:
        yield
    finally:
        await server.shutdown()
