"""Where the corpora are."""

import os
from pathlib import Path

ROOT = Path(__file__).parent.parent


def corpus(relative: str) -> Path | None:
    """A corpus under INKRIDGE_DATA, or under INKRIDGE_PRIVATE_DATA if it may not be passed on."""
    roots = [os.environ.get("INKRIDGE_DATA", ROOT.parent / "shared" / "data")]
    if private := os.environ.get("INKRIDGE_PRIVATE_DATA"):
        roots.append(private)
    return next((path for root in roots if (path := Path(root) / relative).exists()), None)
