"""Game profiles. A game is data: each built-in one is a folder here, laid out like a taught one."""
