"""The drivers, by the name that the settings file uses."""

from devices.driver import Driver
from streamer.plugins import Registry

DRIVERS: Registry[Driver] = Registry(
    "driver",
    "inkridge.drivers",
    {
        "hid": "devices.hid.driver:HidPenDriver",
    },
)
