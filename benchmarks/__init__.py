"""Speed beside the peers, and accuracy on the full corpora. Run modules with `python -m`."""
