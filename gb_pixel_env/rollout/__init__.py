"""Playing an episode: the driver protocol, the play loop, and recording what it plays."""
