/* The puffin: running, jumping, and what it touches. */
#include "skerry.h"

/* In 256ths of a pixel, and frames. Holding A keeps the puffin light, up and down. */
#define RUN 320
#define PUSH 64
#define JUMP 768
#define BOUNCE 560
#define CUT 320 /* the fastest that it still rises once A is let go */
#define LIGHT 29
#define HEAVY 76
#define FASTEST_FALL 1024
#define GRACE_FRAMES 4
#define WISH_FRAMES 6

/* The body, within the picture. */
#define LEFT 3
#define RIGHT 12
#define TOP 2
#define BOTTOM 15

#define SOLID_AT(x, y) (cell_kinds[CELL_AT(x, y)] == SOLID)

void place_player(void) {
    player_x = scenes[scene].x;
    player_y = scenes[scene].y;
    speed_x = speed_y = 0;
    fraction_x = fraction_y = facing = flapping = grace = wish = 0;
    grounded = 1;
}

static void run(void) {
    i16 wanted = 0, sum;
    u16 x, side;
    if (keys & KEY_RIGHT) {
        wanted = RUN;
        facing = 0;
    } else if (keys & KEY_LEFT) {
        wanted = -RUN;
        facing = MIRRORED;
    }
    if (speed_x < wanted) speed_x += PUSH;
    else if (speed_x > wanted) speed_x -= PUSH;
    if (!speed_x) return;
    sum = speed_x + fraction_x;
    x = player_x + (i8)(sum >> 8);
    side = x + LEFT;
    if (speed_x > 0) side = x + RIGHT;
    if (x > last_x || SOLID_AT(side, player_y + TOP) || SOLID_AT(side, player_y + BOTTOM)) {
        speed_x = 0;
        return;
    }
    player_x = x;
    fraction_x = (u8)sum;
}

static void jump(void) {
    if (grounded) grace = GRACE_FRAMES;
    else if (grace) grace--;
    if (pressed & KEY_A) wish = WISH_FRAMES;
    else if (wish) wish--;
    if (wish && grace) {
        speed_y = -JUMP;
        flapping = 1;
        wish = grace = 0;
        chirp(0x26, 0x20);
    }
    if (flapping && !(keys & KEY_A)) {
        flapping = 0;
        if (speed_y < -CUT) speed_y = -CUT;
    }
}

static u8 blocked(u8 y) { return SOLID_AT(player_x + LEFT, y) || SOLID_AT(player_x + RIGHT, y); }

static void fall(void) {
    i16 speed = speed_y + (flapping ? LIGHT : HEAVY);
    u16 place;
    u8 y, landed = 0;
    if (speed > FASTEST_FALL) speed = FASTEST_FALL;
    place = (((u16)player_y << 8) | fraction_y) + speed;
    y = place >> 8;
    if (speed < 0) {
        if (y > player_y || blocked(y + TOP)) { /* the top of the screen, or a roof */
            speed_y = 0;
            return;
        }
    } else if (blocked(y + BOTTOM + 1)) {
        y &= 0xF0;
        place = speed = flapping = 0;
        landed = 1;
    }
    player_y = y;
    fraction_y = (u8)place;
    speed_y = speed;
    grounded = landed;
}

static void touch(void) {
    u16 x = player_x + 8;
    u8 y = player_y + 8, kind = cell_kinds[CELL_AT(x, y)];
    if (kind == FISH) {
        CELL_AT(x, y) = 0;
        draw_cell(x >> 4, y >> 4);
        if (fish != 99) fish++;
        chirp(0x15, 0xF0);
    }
    if (kind == EXIT) mode = LEAVING;
    if (player_y >= SEA_LEVEL) mode = HURT;
}

void move_player(void) {
    run();
    jump();
    fall();
    touch();
}

void bounce(void) {
    speed_y = -BOUNCE;
    flapping = 0;
    chirp(0x14, 0x00);
}

void draw_player(void) {
    u8 look = LOOK_STAND, flags = facing;
    if (mode == HURT) flags |= UPSIDE_DOWN;
    if (!grounded) look = LOOK_STEP;
    if (speed_x && ((u8)player_x & 8)) look = LOOK_STEP;
    if (flapping && (frame_count & 4)) look = LOOK_FLAP;
    draw_figure(player_x, player_y, look, flags);
}
