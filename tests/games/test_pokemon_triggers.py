"""Red and Blue's scenes on images of memory, and its goals on timelines of words and sights."""

import numpy as np
import pytest

from gb_pixel_env.corpus import Corpus
from gb_pixel_env.observation import pool
from gb_pixel_env.recognisers import Font
from gb_pixel_env.recognisers.training.scene import Roles
from gb_pixel_env.teaching.goal_plan import GoalPlan
from gb_pixel_env.wrappers import GoalMachine
from gb_pixel_env.wrappers.goal_file import make_rules
from helpers import synthetic_corpus
from red_blue import HIDDEN, OPPONENT, POKEDEX, RED, WINDOW, Memory

PLAN = GoalPlan(RED)
WHITE, PICTURE = np.full((36, 40), 255, np.uint8), np.eye(36, 40, dtype=np.uint8)


class Film:
    """Images of memory, each with a picture or a white screen."""

    def __init__(self):
        self.game, self.rows, self.moments = Memory((12, 10, 30), *POKEDEX), [], []

    def add(self, moment, game, frame=PICTURE, decisions=1):
        for _ in range(decisions):
            self.rows.append((frame, game.reader.read(game)))
            self.moments.append(moment)

    def moments_by_role(self, name, folder):
        (episode,) = Corpus(synthetic_corpus(folder, [self.rows]))
        rows = Roles(PLAN.scenes[name].scene, RED.labels)(episode)
        moments = np.array(self.moments)
        return set(moments[rows.positive]), set(moments[rows.negative])


@pytest.fixture(scope="module")
def film():
    film = Film()
    game = film.game
    film.add("walking", game, decisions=3)
    film.add("box not yet shown", game.say(""))
    film.add("talking", game.say("Hey"), decisions=3)
    film.add("white while talking", game, WHITE)
    film.add("closing", game.poke({WINDOW: HIDDEN}), decisions=2)
    film.add("trainer's wipe", game.clear().poke({OPPONENT: 202}), decisions=12)
    film.add("announcement", game.fight(2, 48).say("BUG CATCHER wants"), decisions=2)
    film.add("healthy", game.fight(2, 48), decisions=9)
    film.add("hurt", game.fight(2, 9), decisions=5)
    film.add("white while hurt", game, WHITE)
    film.add("hurt", game.say("for winning!"), decisions=5)
    film.add("last picture", game.end_battle())
    film.add("white after the battle", game, WHITE)
    film.add("walking", game.clear(), decisions=5)
    return film


def test_a_text_box_is_one_that_the_screen_shows(film, tmp_path):
    assert film.moments_by_role("text-box", tmp_path) == ({"talking"}, {"walking", "closing"})


def test_no_picture_of_a_battle_is_learnt_as_its_absence(film, tmp_path):
    positive, negative = film.moments_by_role("battle", tmp_path)

    assert positive == {"announcement"}
    assert not negative & {"trainer's wipe", "healthy", "hurt", "last picture"}
    assert "walking" in negative


def test_low_health_is_not_learnt_from_a_white_screen(film, tmp_path):
    positive, negative = film.moments_by_role("low-health", tmp_path)

    assert positive == {"hurt"}
    assert "healthy" in negative


def test_the_announcement_is_the_first_text_and_not_the_battle_byte():
    game, seen = Memory((12, 10, 30), *POKEDEX), []
    for words in ("", "", "Wild", "Wild PIDGEY", "", "Go!"):
        game.fight(1, 48).say(words).advice()
        seen.append(game.labels["announcement"])

    assert seen == [0, 0, 1, 1, 0, 0]


RNG = np.random.default_rng(0)
FONT = Font(
    {letter: RNG.integers(256, size=(8, 8)) for letter in RED.text.codes}, rows=RED.text.rows
)
SCENES = list(PLAN.scenes)


class LabelRow:
    """A recogniser that reads its scene's own cell of the newest frame."""

    threshold, release = 0.5, (0.5, 2)

    def __init__(self, name):
        self._cell = SCENES.index(name)

    def __call__(self, observation):
        return float(observation[-1, 0, self._cell])


def screen(scenes="", *lines):
    frame = np.zeros((36, 40), np.uint8)
    frame[0, [SCENES.index(name) for name in scenes.split()]] = 1
    for row, line in zip(RED.text.rows, lines, strict=False):
        cells = pool(np.hstack([FONT.glyphs[letter] for letter in line]))
        frame[2 * row : 2 * row + 2, 2 : 2 + cells.shape[1]] = cells
    return np.stack([frame] * 4)


def goal_after(*screens):
    rules = make_rules(PLAN.all_goals, LabelRow, lambda: FONT, "goals")
    return GoalMachine(rules).replay(screens)[-1]


def battle(*screens):
    return [screen("battle"), *screens, screen(), screen(), screen()]


CHALLENGE = screen("battle ball-row", "BUG CATCHER wants", "to fight!")
NO_PP = screen("battle", "No PP left for", "this move!")
HURT = screen("battle low-health")
NURSE = [screen("text-box", "Your POKéMON are", "fighting fit!"), screen()]
ERRAND = [screen("lab"), *battle(screen("battle", "AAAAAAA wants", "to fight!"))]
DELIVER = [*ERRAND, screen("text-box", "AAAAAAA got", "OAKs PARCEL!"), screen()]
REST = [*DELIVER, screen("text-box", "AAAAAAA got", "POKéDEX from OAK!"), screen()]
FOREST = [*REST, *NURSE, screen("forest-entry")]


@pytest.mark.parametrize(
    ("screens", "goal"),
    [
        (ERRAND, "errand"),
        ([*ERRAND, *NURSE], "errand"),
        ([*DELIVER, *NURSE], "deliver"),
        (REST, "rest"),
        ([*REST, *NURSE], "journey"),
        (FOREST, "forest"),
        ([*FOREST, *battle(CHALLENGE), screen("forest-exit")], "onward"),
    ],
)
def test_the_story_goes_through_its_stages(screens, goal):
    assert goal_after(*screens) == goal


def test_a_gatehouse_on_the_way_back_to_the_nurse_changes_nothing():
    back = [*FOREST, *battle(HURT), screen("forest-exit"), screen()]

    assert (goal_after(*back), goal_after(*back, *NURSE)) == ("heal", "journey")


def test_past_the_trainer_it_flees_but_goes_on_until_it_blacks_out():
    hurt = [*FOREST, *battle(CHALLENGE), screen("battle"), HURT, HURT]
    blackout = screen("battle low-health", "AAAAAAA blacked", "out!")

    assert goal_after(*hurt) == "flee"
    assert goal_after(*hurt, *battle()) == "onward"
    for decisions in (1, 2, 3):
        assert goal_after(*hurt, *battle(*[blackout] * decisions)) == "journey"


def test_the_sign_in_viridian_city_starts_no_duel():
    assert goal_after(*REST, screen("text-box", "the easier it is", "to fight!")) == "talk"


def test_running_out_of_pp_is_seen_as_the_teacher_sees_it():
    wild, duel = [*FOREST, screen("battle"), NO_PP, NO_PP], [*FOREST, CHALLENGE, NO_PP]

    assert goal_after(*wild) == "flee"
    assert goal_after(*wild, *battle()) == "heal"
    assert goal_after(*wild, *battle(), *NURSE) == "journey"
    assert goal_after(*duel, screen("battle")) == "improvise"
    assert goal_after(*duel, *battle(), CHALLENGE) == "duel"


def test_the_forest_is_no_goal_before_the_rest():
    assert goal_after(*REST, screen("forest-entry")) == "rest"


def test_from_a_state_with_the_pokedex_the_nurse_begins_the_journey():
    assert goal_after(screen("lab"), *NURSE) == "journey"
    assert goal_after(*NURSE, *DELIVER[-2:]) == "deliver"
