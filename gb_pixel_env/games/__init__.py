"""Knowing a game: its profile as typed models, and one data folder for each built-in game."""
