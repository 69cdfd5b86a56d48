"""Finding out about a game by playing it. This package may read memory."""
