"""The SDL that PyBoy brings, imported without its warning."""

import warnings

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message="Using SDL2 binaries")
    import sdl2 as sdl2
