"""Cameras, for palms and irises."""
