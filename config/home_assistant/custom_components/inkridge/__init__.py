"""Makes Home Assistant the controller of one Inkridge door.

It checks each decision as `inkridge door` does, acknowledges it, and raises `inkridge_granted`.
"""

import logging
import time

from homeassistant.components import mqtt
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import CoreState, HomeAssistant
from homeassistant.exceptions import ConfigEntryNotReady
from homeassistant.helpers.storage import Store

from .checking import DecisionChecker, Distrusted, Untimely

DOMAIN = "inkridge"
GRANTED = "inkridge_granted"

_LOGGER = logging.getLogger(__name__)


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    if not await mqtt.async_wait_for_mqtt_client(hass):
        raise ConfigEntryNotReady("the MQTT integration is not ready")
    gateway, door = entry.data["gateway"], entry.data["door"]
    base = f"inkridge/{gateway}/door/{door}"
    memory: Store[int] = Store(hass, 1, f"{DOMAIN}.{gateway}.{door}", atomic_writes=True)
    keys = [bytes.fromhex(entry.data["key"])]
    checker = DecisionChecker(gateway, door, keys, await memory.async_load() or 0)

    async def receive(message: mqtt.ReceiveMessage) -> None:
        # Before start-up ends no automation listens, so an acknowledgement would be untrue.
        accepted = hass.state is CoreState.running
        try:
            decision = checker.check(bytes(message.payload), time.time(), message.retain)
        except Distrusted as doubt:
            _LOGGER.warning("Refused a decision for %s: %s", door, doubt)
            if not isinstance(doubt, Untimely):
                return
            decision, accepted = doubt.decision, False
        await memory.async_save(checker.last_sequence)
        accepted = accepted and time.time() <= decision["expires_at"]
        if accepted and decision["result"] == "granted":
            hass.bus.async_fire(GRANTED, {k: v for k, v in decision.items() if k != "hmac"})
        acknowledgement = checker.acknowledgement(decision, time.time(), accepted)
        await mqtt.async_publish(hass, f"{base}/ack", acknowledgement, qos=1)

    entry.async_on_unload(
        await mqtt.async_subscribe(hass, f"{base}/decision", receive, qos=1, encoding=None)
    )
    return True


async def async_unload_entry(hass: HomeAssistant, entry: ConfigEntry) -> bool:
    return True
