"""Principal curves by soft K-segments (Verbeek, Vlassis and Kröse; improved by Jiao)."""

from pipelines.fingerprint.curves.fitting import PrincipalCurve, principal_curve

__all__ = ["PrincipalCurve", "principal_curve"]
