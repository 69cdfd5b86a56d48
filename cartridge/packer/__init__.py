"""Packs Thicket's text files into C, and builds the ROM with SDCC."""
