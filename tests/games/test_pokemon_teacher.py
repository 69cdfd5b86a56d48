"""The buttons that Red and Blue's teacher presses, on images of the game's memory."""

import pytest

from gb_pixel_env.teaching import Atlas, Teacher
from gb_pixel_env.teaching.teachers.atlas import ahead
from helpers import DOWN, LEFT, RIGHT, UP, A, B
from red_blue import (
    CANCEL,
    CHOOSING,
    FIGHT,
    MAP,
    MOVES,
    NO,
    OPPONENT,
    PARTY,
    POKEDEX,
    RED,
    RUN,
    WINDOW,
    YES,
    Memory,
)


def rested(cell):
    game = Memory(cell, *POKEDEX)
    game.say("fighting fit!", row=16).advice()
    return game.clear()


def test_the_teacher_finishes_every_link_in_a_world_made_of_the_published_facts():
    game, steps = Memory((38, 3, 6)), RED.route.paths | RED.route.doors
    game.people = [(40, 5, 2), (40, 4, 3), (1, 17, 9), (1, 18, 9), (41, 4, 3), (51, 2, 18)]
    reached, facing = 0, 4
    for _ in range(1500):
        button, cell = game.advice()[0], game.cell
        while reached < 25 and RED.links[reached].done(game.labels):
            reached += 1
        if reached == 25:
            break
        game.teacher.pressed(button)
        if game.labels["text"]:
            game.clear()
        elif button < A:
            facing, end = (4, 0, 8, 12)[button], steps.get((cell, button), cell)
            game.stand(cell if end in game.people else end, facing)
            if game.cell == (0, 10, 1) and not game.labels["met_oak"]:
                game.set("met_oak").say("Hey").advice()
                game.set(*CHOOSING).stand((40, 5, 3))
            elif game.cell == (40, 5, 6) and game.labels["party"]:
                game.set("rival").people = [
                    person for person in game.people if person != (40, 6, 4)
                ]
            elif game.cell in ((42, 3, 7), (51, 1, 18)):
                game.set("parcel" if game.cell[0] == 42 else "bug_catcher")
        elif (button, facing) == (A, 4):
            if cell == (40, 8, 4):
                game.people[1] = 40, 6, 4  # the rival stays below the ball that he took
                game.set("starter").stand(cell, facing)
            elif cell == (40, 5, 3) and game.labels["got_parcel"]:
                game.set("pokedex").people.remove((1, 18, 9))
            elif cell == (41, 3, 3):
                game.say("fighting fit!", row=16)

    assert reached == 25, (RED.links[reached].name, game.cell)


@pytest.mark.parametrize(
    ("kind", "bar", "cursor", "buttons"),
    [
        (1, 48, FIGHT, (A,)),
        (1, 48, RUN, (UP, LEFT)),
        (1, 17, FIGHT, (A,)),
        (1, 16, FIGHT, (DOWN, RIGHT)),
        (1, 16, RUN, (A,)),
        (1, 16, MOVES[0], (B,)),
        (2, 5, FIGHT, (A,)),
        (2, 5, MOVES[1], (UP,)),
        (2, 48, MOVES[0], (A,)),
        (1, 48, None, (B,)),
    ],
)
def test_it_fights_but_runs_from_a_wild_battle_at_low_health(kind, bar, cursor, buttons):
    game = Memory((51, 25, 30), *POKEDEX).fight(kind, bar, cursor)

    assert game.advice() == buttons
    assert game.labels["bar"] == bar


@pytest.mark.parametrize("cursor", MOVES)
def test_pp_that_the_screen_does_not_show_changes_no_button(cursor):
    def advice(first):
        pp = (first, 40, 10, 10)
        return Memory((51, 1, 18), *POKEDEX).fight(2, 48, cursor, pp).advice()

    assert advice(0) == advice(35)


def test_in_a_duel_it_spends_every_move_and_the_newest_first():
    game, pp, row, used = Memory((51, 1, 18), *POKEDEX), [1, 2, 2, 2], 0, []
    for _ in range(20):
        (button,) = game.fight(2, 48, MOVES[row], pp).advice()
        if button != A:
            row = (row + {UP: -1, DOWN: 1}[button]) % 4
        elif pp[row]:
            pp[row] -= 1
            used.append(row)
        else:
            assert game.fight(2, 48, None, pp).say("No PP left for").advice() == (B,)

    assert used == [0, 3, 3, 2, 2, 1, 1]


def test_with_no_pp_it_runs_from_a_wild_battle_and_goes_to_the_nurse():
    game, pp = rested((13, 4, 55)), (0, 40, 10, 0)

    game.fight(1, 48, None, pp).say("No PP left for").advice()

    assert game.fight(1, 48, MOVES[0], pp).advice() == (B,)
    assert game.fight(1, 48, RUN, pp).advice() == (A,)
    assert game.clear().advice() == (DOWN,)


def test_low_health_sends_it_to_the_nurse_until_her_own_word():
    game = rested((13, 4, 55))
    assert game.advice() == (UP,)

    game.fight(1, 9).advice()

    assert game.clear().advice() == (DOWN,)
    assert game.stand((41, 3, 3), facing=8).advice() == (UP,)
    assert game.stand((41, 3, 3), facing=4).advice() == (A,)
    game.say("Thank you!").advice()
    assert game.clear().advice() == (A,)
    game.say("fighting fit!", row=16).advice()
    assert game.poke({WINDOW: 144}).advice() == (B,)  # A, as the box closes, would ask her again
    assert game.clear().advice() == (DOWN,)


def test_the_nurse_gets_the_same_answer_whatever_the_talk_goal_hides():
    for game in (Memory((41, 3, 3), *POKEDEX), rested((41, 3, 3))):
        assert game.say("Shall we heal your").advice() == (A,)
        assert game.cursor(CANCEL).advice() == (UP,)


@pytest.mark.parametrize(
    ("cell", "words", "cursor", "button"),
    [
        ((40, 8, 4), "BULBASAUR?", YES, A),
        ((40, 8, 4), "BULBASAUR?", NO, UP),
        ((40, 7, 4), "SQUIRTLE?", YES, B),
        ((40, 5, 3), "CHARMANDER?", YES, B),
    ],
)
def test_it_takes_only_bulbasaur(cell, words, cursor, button):
    assert Memory(cell, *CHOOSING).say(words).cursor(cursor).advice() == (button,)


def test_it_declines_a_nickname_but_can_leave_the_keyboard():
    game = Memory((40, 8, 4), *CHOOSING).poke({PARTY: 1})
    assert game.say("give a nickname").cursor(YES).advice() == (B,)

    game.tiles(0, 0, b"\x7f" * 360).tiles(0, 4, b"\x79").tiles(0, 12, b"\x7c")

    assert game.advice() == (A,)
    assert game.cursor((1, 15)).advice() == (UP,)  # there, A only changes the case


def test_it_is_in_a_hurry_for_the_old_man():
    assert rested((1, 18, 6)).say("Are you in a").cursor(YES).advice() == (A,)


def test_it_keeps_its_moves_and_gives_up_a_fifth():
    game = rested((51, 25, 30))

    assert game.fight(1, 48).say("move to make room").cursor(YES).advice() == (B,)
    assert game.fight(1, 48).say("Abandon learning").cursor(YES).advice() == (A,)


@pytest.mark.parametrize(
    ("cell", "to"),
    [((0, 12, 11), 40), ((38, 7, 1), 37), ((37, 7, 1), 38), ((0, 13, 5), 39), ((51, 1, 0), 47)],
)
def test_it_waits_out_a_warp_which_changes_the_maps_number_first(cell, to):
    game = Memory(cell, *POKEDEX).poke({MAP: to})

    assert (game.advice(), game.labels["changing"]) == ((B,), 1)


@pytest.mark.parametrize(
    "moment",
    [
        lambda: Memory((51, 1, 18), *POKEDEX).poke({0xD733: 8}),
        lambda: Memory((51, 1, 18), *POKEDEX).poke({OPPONENT: 202}),
        lambda: Memory((12, 10, 34), *POKEDEX).fight(1, 48).end_battle(),
        lambda: Memory((40, 5, 11), "met_oak"),
        lambda: Memory((40, 5, 6), *CHOOSING),
        lambda: Memory((40, 5, 6), *CHOOSING, "starter"),
        lambda: Memory((42, 3, 5), *CHOOSING, "starter", "rival"),
        lambda: Memory((1, 19, 9), *CHOOSING, "starter", "rival"),
    ],
    ids=["spotted", "wipe", "white", "escort", "called back", "rival", "clerk", "old man"],
)
def test_it_tries_no_step_while_the_game_is_deaf_with_its_buttons_unlocked(moment):
    assert moment().advice() == (B,)


def test_a_hurt_player_turns_back_until_a_trainer_has_challenged_it():
    game = rested((51, 1, 20))
    game.fight(1, 9).advice()
    assert game.clear().advice() == (DOWN,)
    assert {game.stand((gate, 5, 3)).advice() for gate in (47, 50)} == {(DOWN,)}

    game.stand((51, 1, 18)).fight(2, 9).say("BUG CATCHER wants").advice()

    assert game.clear().advice() == (UP,)
    assert {game.stand((gate, 5, 3)).advice() for gate in (47, 50)} == {(UP,)}


def test_no_survey_leaves_by_a_road_that_is_off_the_route():
    exits = {(1, 0, y) for y in range(14, 18)} | {(13, 8, 0), (13, 9, 0)}

    assert exits <= RED.route.avoid


def test_people_are_read_with_their_offset_and_only_while_shown():
    game = Memory((0, 7, 6)).poke({0xC224: 6 + 4, 0xC225: 8 + 4})
    game.advice()
    assert game.labels["person_hidden_1"] == 1

    game.poke({0xC122: 0x10}).advice()

    assert [game.labels[f"person_{part}_1"] for part in ("x", "y", "hidden")] == [8, 6, 0]


def test_a_survey_of_the_lab_gets_to_a_starter_though_far_people_read_as_absent():
    people = [(4, 3), (6, 3), (7, 3), (8, 3), (5, 2), (2, 1), (3, 1), (1, 9), (2, 10), (8, 10)]
    floor = {(x, y) for x in range(10) for y in range(2, 6)} - set(people)
    game = Memory((40, 5, 3), *CHOOSING)
    game.people = [(40, *person) for person in people]
    game.stand(game.cell).teacher = Teacher(RED, atlas=Atlas(), curious=True)
    for _ in range(1000):
        if (button := game.advice()[0]) >= A:
            break
        game.teacher.pressed(button)
        end = ahead(game.cell, button)
        game.stand(end if end[1:] in floor else game.cell, (4, 0, 8, 12)[button])

    assert (button, game.cell) == (A, (40, 8, 4))
