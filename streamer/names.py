"""Names as people type them."""

import unicodedata


def folded(name: str) -> str:
    """The same for spellings that differ only in letter case, spacing or Unicode form."""
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()
