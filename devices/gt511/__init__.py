"""GT-511C3 and GT-521F fingerprint modules."""
