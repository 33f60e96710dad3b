"""Palms, from the square region that a scanner delivers: creases, a binary code, its matcher."""
