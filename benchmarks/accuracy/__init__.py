"""Error rates on the full corpora."""
