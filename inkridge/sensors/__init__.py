"""The gateway's side of fingerprint modules that match by themselves."""
