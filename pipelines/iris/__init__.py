"""Irises from near-infrared eye images: boundaries, occlusion, a binary code and its matcher."""
