"""Storing recorded play: whole episodes of frames, buttons and labels."""

from gb_pixel_env.corpus.episode import Episode
from gb_pixel_env.corpus.folder import Corpus
from gb_pixel_env.corpus.record import RecordCorpus

__all__ = ["Corpus", "Episode", "RecordCorpus"]
