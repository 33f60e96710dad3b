"""The drivers, by the name that the settings file uses."""

from devices.driver import Driver
from streamer.plugins import Registry

DRIVERS: Registry[Driver] = Registry(
    "driver",
    "inkridge.drivers",
    {
        "camera": "devices.camera.driver:CameraDriver",
        "console": "devices.page.driver:PagePad",
        "ef01": "devices.ef01.driver:Ef01Driver",
        "folder": "devices.folder.driver:FolderDriver",
        "gt511": "devices.gt511.driver:GtDriver",
        "libfprint": "devices.libfprint.driver:LibfprintDriver",
        "hid": "devices.hid.driver:HidPenDriver",
        "evdev": "devices.evdev.driver:EvdevPenDriver",
        "stu": "devices.stu.driver:StuDriver",
        "wacom-iv": "devices.wacom_iv.driver:WacomIvDriver",
        "isdv4": "devices.isdv4.driver:Isdv4Driver",
        "topaz": "devices.topaz.driver:TopazDriver",
    },
)
