"""EF01 fingerprint modules: ZFM, R30x, R503, AS608 and FPM10A."""
