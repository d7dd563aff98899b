"""Limits, regions and profiles of a program's CUDA calls. Importing this loads the shim."""

from ._errors import BlindSpot, LimitExceeded
from ._limit import limit
from ._notebook import load_ipython_extension
from ._profile import profile
from ._region import region

__all__ = ["BlindSpot", "LimitExceeded", "limit", "load_ipython_extension", "profile", "region"]
