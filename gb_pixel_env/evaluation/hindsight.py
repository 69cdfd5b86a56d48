"""Working out the goals and the ending of an episode that was recorded without them."""

from __future__ import annotations

from gb_pixel_env.corpus import Episode
from gb_pixel_env.corpus.episode import Ending
from gb_pixel_env.corpus.export import GoalsAndEnding, recorded_story
from gb_pixel_env.games.profile import Profile
from gb_pixel_env.wrappers import GoalMachine


class Hindsight:
    """Call it with an episode to get its goals and its ending, as recorded or else worked out.

    Goals depend only on the pixels, and links only on the labels, and an episode has both.
    Nothing is worked out for one that begins in the middle of play, whose past is not known.
    """

    def __init__(self, profile: Profile, machine: GoalMachine | None) -> None:
        self._links, self._machine = profile.links, machine

    def __call__(self, episode: Episode) -> GoalsAndEnding:
        goals, ending = recorded_story(episode)
        if episode.midway:
            return GoalsAndEnding(goals, ending)
        if goals is None and self._machine:
            goals = self._machine.replay(episode.observations())
        needed = {name for link in self._links for name in link.done.labels}
        if ending is None and needed and needed <= set(episode.label_names):
            crossed = self._crosses(episode)
            ending = Ending(crossed, not crossed, crossed)
        return GoalsAndEnding(goals, ending)

    def _crosses(self, episode: Episode) -> bool:
        labels, row = episode.labels(), 0
        for link in self._links:
            if not (holds := link.done.mask(labels)[row:]).any():
                return False
            row += int(holds.argmax())
        return True
