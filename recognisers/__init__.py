"""Recognisers: tiny networks and printed phrases that answer one question from the observation."""

from gb_pixel_env.recognisers.phrase import Font, Phrase
from gb_pixel_env.recognisers.recogniser import Recogniser

__all__ = ["Font", "Phrase", "Recogniser"]
