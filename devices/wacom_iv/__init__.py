"""Serial Wacom tablets that speak protocol IV: UD, Graphire, PenPartner and PL."""
