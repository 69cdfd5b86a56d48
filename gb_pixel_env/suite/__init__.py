"""The benchmark's free games: getting their ROMs, and measuring a policy over them."""
