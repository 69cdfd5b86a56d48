"""Showing a game to a person in a window, and taking their play from the keyboard."""
