"""What the gateway keeps: one SQLite file, encrypted where it is personal."""
