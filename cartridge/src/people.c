/* Everyone on the map: wandering, drawing, talking and spotting the player. */
#include "thicket.h"

#define ROAM 2 /* cells that a wanderer may stray from home */

static const Person *people[MAX_PEOPLE];
static u8 count, walkers, turn;
static u8 looks[MAX_PEOPLE], facings[MAX_PEOPLE], rests[MAX_PEOPLE];
static u8 behind[MAX_PEOPLE]; /* pixels still to walk; the cell is claimed at the start */
static u8 *sprite;
static u8 sprite_x, sprite_y;

static void send_home(u8 who) {
    person_x[who] = people[who]->x;
    person_y[who] = people[who]->y;
    facings[who] = people[who]->facing;
}

void place_people(void) {
    u8 i;
    const Person *person = map->people;
    for (i = 0; i != MAX_PEOPLE; i++) person_x[i] = person_y[i] = NOBODY;
    count = walkers = 0;
    for (i = map->person_count; i; i--, person++) {
        if ((story & person->needs) != person->needs || (story & person->until)) continue;
        people[count] = person;
        looks[count] = person->look;
        behind[count] = 0;
        rests[count] = person->wanders ? 1 + (roll() & 7) : 0;
        send_home(count++);
    }
    hide_sprites();
}

u8 person_at(u8 x, u8 y) {
    u8 i;
    for (i = 0; i != count; i++)
        if (person_x[i] == x && person_y[i] == y) return i;
    return NOBODY;
}

static void start_step(u8 who) {
    person_x[who] += step_x[facings[who]];
    person_y[who] += step_y[facings[who]];
    behind[who] = 16;
    walkers++;
}

static void wander(u8 who) {
    u8 dice = roll(), direction = dice & 3;
    u8 x = person_x[who] + step_x[direction], y = person_y[who] + step_y[direction];
    rests[who] = 5 + (dice >> 4);
    facings[who] = direction;
    if (!cell_kind(x, y) && !(cell_kind(x, y - 1) & LEDGE) && person_at(x, y) == NOBODY
        && (x != player_x || y != player_y) && (x != next_x || y != next_y)
        && (u8)(x - people[who]->x + ROAM) <= 2 * ROAM && (u8)(y - people[who]->y + ROAM) <= 2 * ROAM)
        start_step(who);
}

/* One person a frame gets to think, so a rest counts in eighths of frames. */
void move_people(void) {
    u8 i, changed = walkers;
    if (walkers)
        for (i = 0; i != count; i++)
            if (behind[i] && !--behind[i]) walkers--;
    turn = (turn + 1) & 7;
    if (turn < count && rests[turn] && !--rests[turn]) {
        wander(turn);
        changed = 1;
    }
    if (changed && !(walked_x | walked_y)) draw_people();
}

/* A figure is two tall sprites. Frames come in threes: up, down, left. */
static void draw_figure(u8 frame, u8 direction) {
    u8 *to = sprite, flip = 0, left;
    if (direction == RIGHT) {
        direction = LEFT;
        flip = 0x20;
    }
    left = (u8)(frame + direction) << 2;
    if (flip) left += 2;
    *to++ = sprite_y;
    *to++ = sprite_x;
    *to++ = left;
    *to++ = flip;
    *to++ = sprite_y;
    *to++ = sprite_x + 8;
    *to++ = left ^ 2;
    *to++ = flip;
    sprite = to;
}

static void draw_person(u8 who) {
    u8 x = person_x[who] - player_x + 4, y = person_y[who] - player_y + 4, lag = behind[who];
    if ((u8)(x + 2) > 13 || (u8)(y + 2) > 12 || (text_open && (i8)y >= 6)
        || (menu == MENU_QUESTION && (i8)x >= 7 && (i8)y >= 3)) {
        sprite[0] = sprite[4] = 0;
        sprite += 8;
        return;
    }
    sprite_x = (u8)(x << 4) + 8 - walked_x;
    sprite_y = (u8)(y << 4) + 12 - walked_y;
    if (lag) {
        switch (facings[who]) {
        case UP: sprite_y += lag; break;
        case DOWN: sprite_y -= lag; break;
        case LEFT: sprite_x += lag; break;
        default: sprite_x -= lag;
        }
        if (lag & 4) sprite_y--;
    }
    draw_figure(looks[who], facings[who]);
}

void draw_people(void) {
    u8 i;
    sprite = OAM + 8; /* the first figure is the mark of surprise */
    sprite_x = 72;
    sprite_y = 76 - hop;
    draw_figure(stride ? LOOK_WREN_STRIDING : LOOK_WREN, facing);
    for (i = 0; i != count; i++) draw_person(i);
}

static void challenge(u8 who) {
    const Trainer *trainer = people[who]->trainer;
    u8 won;
    say(trainer->challenge);
    close_box();
    won = duel(trainer);
    if (!won && trainer->flag != MET_RIVAL) {
        black_out();
        return;
    }
    send_home(who);
    restore_world();
    if (people[who]->script) people[who]->script();
    story |= trainer->flag;
    close_box();
}

static u8 wants_a_duel(u8 who) {
    const Trainer *trainer = people[who]->trainer;
    return trainer && (story & HAS_TUFT) && !(story & trainer->flag);
}

void talk_to(u8 who) {
    const Person *person = people[who];
    facings[who] = facing ^ 1;
    if (wants_a_duel(who)) {
        challenge(who);
        return;
    }
    if (person->text) say(person->text);
    else person->script();
    if (person->trainer) facings[who] = person->facing;
    close_box();
}

static void approach(u8 who, u8 distance) {
    sprite = OAM;
    sprite_x = (u8)((person_x[who] - player_x + 4) << 4) + 8;
    sprite_y = (u8)((person_y[who] - player_y + 4) << 4) - 4;
    draw_figure(LOOK_SURPRISE, UP);
    beep(0xC0);
    wait(40);
    OAM[0] = OAM[4] = 0;
    while (--distance) {
        start_step(who);
        while (behind[who]) {
            move_people();
            next_frame();
        }
    }
    facing = facings[who] ^ 1;
}

/* Returns 1 if a trainer saw the player. */
u8 watch_for_player(void) {
    u8 who, distance, x, y;
    for (who = 0; who != count; who++) {
        if (!wants_a_duel(who)) continue;
        x = person_x[who];
        y = person_y[who];
        for (distance = 1; distance <= people[who]->trainer->sight; distance++) {
            x += step_x[facings[who]];
            y += step_y[facings[who]];
            if (x == player_x && y == player_y) {
                approach(who, distance);
                challenge(who);
                return 1;
            }
        }
    }
    return 0;
}
