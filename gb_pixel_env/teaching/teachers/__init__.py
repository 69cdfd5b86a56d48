"""Naming the right button from memory, in whatever state the game is."""
