/* The rules of battle. */
#include "thicket.h"

#define TOP_LEVEL 30

enum { FIGHT, STATS, BRACE, FLEE };
enum { NIP = 0, TUMBLE = 2, HOWL = 4 };
enum { WON, LOST, FLED };

static const Creature *foe;
static u8 braced, cowed;

void set_level(u8 to) {
    u8 before = max_health;
    level = to;
    max_health = 16 + 2 * level;
    health += max_health - before;
}

static void hurt(u8 to_foe, u8 damage) {
    u8 *target = to_foe ? &foe_health : &health, from = *target;
    *target = damage < from ? from - damage : 0;
    thud();
    flash(1);
    drain_bar(to_foe, from);
    wait(12);
}

static void attack(u8 move) {
    u8 damage;
    if (move == HOWL) {
        say(text_howls);
        cowed = 1;
        return;
    }
    /* Roll after this line: SDCC 4.2 loses a byte that is live across a choice of pointers. */
    write(move == NIP ? text_nips : text_tumbles);
    damage = 2 + (level >> 1) + roll_below(3);
    if (move == TUMBLE) {
        damage += 1 + (damage >> 1);
        if (roll() < 52) {
            wait(16);
            say(text_misses);
            return;
        }
    }
    hurt(1, braced ? damage << 1 : damage);
    braced = 0;
}

static void foe_attacks(u8 guarded) {
    u8 damage = foe->bite + (foe_level >> 2) + roll_below(3);
    if (cowed && damage > 1) damage--;
    if (guarded) damage = (damage + 1) >> 1;
    write(text_foe_strikes);
    if (roll() < 26) {
        wait(16);
        say(text_misses);
    } else {
        hurt(0, damage);
    }
}

static void draw_scene(const u8 *foe_picture) {
    fill(0, 0, 20, 12, TILE_SPACE);
    draw_picture(1, foe_picture);
    draw_picture(0, picture_tuft);
}

static void show_stats(void) {
    draw_stats();
    menu = MENU_STATS;
    do next_frame();
    while (!(pressed & KEY_B));
    menu = NO_MENU;
    draw_scene(foe->picture);
    draw_foe_panel(foe->name);
    draw_own_panel();
}

static u8 pick_action(void) {
    u8 action;
    open_box();
    draw_frame(6, 12, 14, 6);
    print(8, 14, text_menu_top);
    print(8, 16, text_menu_bottom);
    do action = choose(MENU_BATTLE, 7, 14, 2, 2, 2);
    while (action == CANCELLED);
    return action;
}

static u8 pick_move(void) {
    open_box();
    draw_frame(4, 12, 16, 6);
    print(6, 13, text_nip);
    print(6, 14, text_tumble);
    print(6, 15, text_howl);
    return choose(MENU_MOVES, 5, 13, 3, 1, 1);
}

static void gain_experience(void) {
    experience += foe_level;
    if (experience < 3 * level) return;
    experience = 0;
    if (level == TOP_LEVEL) return;
    set_level(level + 1);
    draw_own_panel();
    beep(0xD0);
    say(text_grows);
}

static u8 fight(void) {
    u8 action, move;
    spoken_name = foe->name;
    draw_foe_panel(foe->name);
    draw_own_panel();
    while (health) {
        action = pick_action();
        if (action == STATS) {
            show_stats();
            continue;
        }
        if (action == FIGHT) {
            if ((move = pick_move()) == CANCELLED) continue;
            attack(move);
        } else if (action == BRACE) {
            say(text_braces);
            braced = 1;
        } else if (battle == DUEL) {
            say(text_no_fleeing);
            continue;
        } else if (roll() < 192) {
            say(text_fled);
            return FLED;
        } else {
            say(text_cornered);
        }
        if (!foe_health) {
            draw_picture(1, 0);
            say(text_foe_gives_up);
            gain_experience();
            return WON;
        }
        foe_attacks(action == BRACE);
    }
    draw_picture(0, 0);
    say(text_tuft_gives_up);
    return LOST;
}

static void meet(u8 creature, u8 its_level) {
    foe = &creatures[creature];
    foe_level = its_level;
    foe_health = foe_max_health = foe->health + its_level + (its_level >> 1);
    braced = cowed = 0;
}

static void raise_curtain(const u8 *foe_picture) {
    scroll_x = scroll_y = 0;
    draw_scene(foe_picture);
    open_box();
    palette = 0xE4;
}

static void drop_curtain(u8 blacked_out) {
    if (blacked_out) say(text_blackout);
    fade_out();
    close_box();
    battle = NO_BATTLE;
}

void wild_battle(void) {
    u8 outcome;
    battle = WILD; /* about one decision before anything shows */
    meet(map->creatures[roll() & 3], map->lowest_level + roll_below(3));
    wait(24);
    wipe(WILD);
    raise_curtain(foe->picture);
    spoken_name = foe->name;
    say(text_wild);
    outcome = fight();
    drop_curtain(outcome == LOST);
    if (outcome == LOST) black_out();
    else restore_world();
}

/* Returns 1 for a win. Leaves the screen black. */
u8 duel(const Trainer *trainer) {
    u8 i, outcome = WON;
    wipe(DUEL);
    battle = DUEL; /* about six decisions after the wipe starts */
    raise_curtain(trainer->picture);
    spoken_name = trainer->name;
    write(text_duel);
    draw_party_row(trainer->count);
    wait(44);
    for (i = 0; i != trainer->count && outcome == WON; i++) {
        meet(trainer->creatures[i], trainer->levels[i]);
        draw_foe_panel(foe->name);
        draw_picture(1, foe->picture);
        spoken_name = foe->name;
        say(text_sends);
        outcome = fight();
    }
    if (outcome == WON) {
        draw_picture(1, trainer->picture);
        say(trainer->beaten);
    }
    drop_curtain(outcome == LOST && trainer->flag != MET_RIVAL);
    return outcome == WON;
}
