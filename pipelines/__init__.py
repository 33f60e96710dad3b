"""Biometric algorithms as pure functions on arrays, one folder per modality."""
