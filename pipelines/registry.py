"""The modalities, by name."""

from typing import TYPE_CHECKING, Any

from streamer.plugins import Registry

if TYPE_CHECKING:
    from pipelines.modality import Modality

MODALITIES: "Registry[Modality[Any, Any]]" = Registry(
    "modality",
    "inkridge.modalities",
    {
        "signature": "pipelines.signature.modality:Signature",
        "fingerprint": "pipelines.fingerprint.modality:Fingerprint",
        "palm": "pipelines.palm.modality:Palm",
        "iris": "pipelines.iris.modality:Iris",
    },
)
