/* Crabs, eels and gulls. Each moves by chance, and only while it is near the screen. */
#include "skerry.h"

#define CRAB_RANGE 24  /* either side of home */
#define GULL_DROP 48   /* below home */
#define EEL_WARNING 54 /* frames for which its head shows before it leaps */
#define EEL_LEAP 32    /* in eighths of a pixel a frame */
#define EEL_PEEK (SEA_LEVEL - 10)
#define EEL_DEPTH 144

enum { HIDING, PEEKING, LEAPING };

static Foe *foe;

void place_foes(void) {
    const Spawn *spawn = scenes[scene].foes;
    for (foe = foes; foe != foes + MOST_FOES; foe++) {
        foe->kind = spawn->kind;
        foe->x = spawn->x;
        foe->y = spawn->y;
        foe->state = foe->speed = 0;
        foe->timer = 1 + (roll() & 63);
        foe->home = spawn->x;
        if (foe->kind == EEL) foe->y = EEL_DEPTH;
        if (foe->kind == GULL) { /* part of the way through a swoop */
            foe->home = spawn->y;
            foe->y += 1 + roll_below(GULL_DROP - 1);
            foe->speed = (roll() & 2) - 1;
        }
        if (spawn->kind) spawn++;
    }
}

static void move_crab(void) {
    static const i8 speeds[8] = {-1, -1, -1, 0, 0, 1, 1, 1};
    if (!--foe->timer) {
        foe->timer = 20 + (roll() & 63);
        foe->speed = speeds[roll() & 7];
    }
    if (foe->timer & 1) return;
    if (foe->x == foe->home - CRAB_RANGE) foe->speed = 1;
    if (foe->x == foe->home + CRAB_RANGE) foe->speed = -1;
    foe->x += foe->speed;
}

static void move_eel(void) {
    if (foe->state == LEAPING) {
        foe->y += ++foe->speed >> 3;
        if (foe->y < EEL_DEPTH) return;
        foe->y = EEL_DEPTH;
        foe->state = HIDING;
        foe->timer = 30 + roll_below(100);
    } else if (--foe->timer) {
        if (foe->state == PEEKING && foe->y > EEL_PEEK) foe->y -= 2;
    } else if (foe->state == PEEKING) {
        foe->state = LEAPING;
        foe->speed = -EEL_LEAP;
    } else if (roll() & 3) {
        foe->state = PEEKING;
        foe->timer = EEL_WARNING;
    } else {
        foe->timer = 1 + (roll() & 63);
    }
}

/* It hovers for a while at the top and at the bottom of each swoop. */
static void move_gull(void) {
    u8 drop;
    if (!foe->speed) {
        if (--foe->timer) return;
        foe->speed = 1;
        if (foe->y != (u8)foe->home) foe->speed = -1;
        else if (!(roll() & 3)) foe->speed = 0;
        foe->timer = 1 + (roll() & 63);
    } else if (++foe->state & 3) {
        foe->y += foe->speed;
        drop = foe->y - (u8)foe->home;
        if (!drop || drop == GULL_DROP) foe->speed = 0;
    }
}

static void meet_player(void) {
    u8 below = foe->y - player_y;
    if ((u16)(foe->x - player_x + 9) > 18 || (u8)(below + 10) > 21) return;
    if (foe->kind == CRAB && speed_y > 0) {
        foe->kind = NO_FOE;
        bounce();
    } else {
        mode = HURT;
    }
}

/* Draws them, and during play moves them first. */
void run_foes(void) {
    static const u8 looks[] = {0, LOOK_CRAB, LOOK_EEL, LOOK_GULL};
    u16 nearest = camera - 48;
    u8 look;
    for (foe = foes; foe != foes + MOST_FOES; foe++) {
        if (!foe->kind || (u16)(foe->x - nearest) >= 304) continue;
        look = looks[foe->kind];
        if (frame_count & 8) look += 4;
        if (mode == PLAYING) {
            if (foe->kind == CRAB) move_crab();
            else if (foe->kind == EEL) move_eel();
            else move_gull();
            meet_player();
        }
        if (foe->kind) draw_figure(foe->x, foe->y, look, foe->kind);
    }
}
