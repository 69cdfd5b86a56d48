"""Packs a game's text files into C, and builds its ROM with SDCC."""
