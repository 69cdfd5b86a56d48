/* The scrolling background, and the sprites. */
#include "skerry.h"

#define BACKGROUND ((u8 *)0x9800)
#define LEAD 56        /* the player's distance from the left of the screen */
#define LOAD_FRAMES 12 /* more than loading needs, so that it takes as long on every emulator */

u16 last_x; /* the furthest right that the player can be */
static u8 *next_sprite, *sprites_end;

static void put_square(u8 *to, u8 value, u8 step) {
    vram_put(to, value);
    vram_put(to + 1, value += step);
    vram_put(to + 32, value += step);
    vram_put(to + 33, value + step);
}

/* Video bank 1 holds each tile's palette. */
void draw_cell(u8 column, u8 row) {
    u8 cell = cells[((u16)column << 4) | row];
    u8 *to = BACKGROUND + ((u16)row << 6) + ((column & 15) << 1);
    put_square(to, cell << 2, 1);
    REG(0x4F) = 1;
    put_square(to, cell_palettes[cell], 0);
    REG(0x4F) = 0;
}

void put_letter(u8 column, u8 row, u8 tile) {
    u8 *to = BACKGROUND + ((u16)row << 5) + column;
    vram_put(to, tile);
    REG(0x4F) = 1;
    vram_put(to, TEXT_PALETTE);
    REG(0x4F) = 0;
}

static void draw_column(u8 column) {
    u8 row;
    if (column >= MOST_COLUMNS) return;
    for (row = 0; row != ROWS; row++) draw_cell(column, row);
}

static void aim_camera(void) {
    u16 x = player_x;
    if (x < LEAD) x = LEAD;
    x -= LEAD;
    if (x > last_x - 144) x = last_x - 144;
    camera = x;
    scroll_x = (u8)x;
}

/* The background holds the columns from one left of the screen to one right of it. */
void follow_player(void) {
    u8 was = camera >> 4, now;
    aim_camera();
    now = camera >> 4;
    if (now > was) draw_column(now + 11);
    if (now < was) draw_column(now - 1);
}

static void draw_text(const u8 *text) {
    u8 length, row, column;
    while ((length = *text++)) {
        row = *text++;
        column = *text++;
        while (length--) put_letter(column++, row, *text++);
    }
}

/* Call it while the screen is black. */
void load_scene(void) {
    const Scene *it = scenes + scene;
    const u8 *from = it->cells;
    u8 *to = cells;
    u8 column, row, began = frame_count;
    for (column = it->width; column; column--, to += 16)
        for (row = 0; row != ROWS; row++) to[row] = *from++;
    last_x = (u16)(it->width - 1) << 4;
    place_player();
    place_foes();
    aim_camera();
    for (column = 0; column != 13; column++) draw_column((u8)(camera >> 4) + column - 1);
    draw_text(it->text);
    while ((u8)(frame_count - began) < LOAD_FRAMES) sleep();
}

static void put_sprite(u8 x, u8 y, u8 tile, u8 flags) {
    u8 *to = next_sprite;
    *to++ = y;
    *to++ = x;
    *to++ = tile;
    *to++ = flags;
    next_sprite = to;
}

/* The first sprites are the lives, in the top left corner. */
void begin_sprites(void) {
    u8 i;
    next_sprite = OAM;
    if (scene > SCENE_STACKS) return;
    for (i = 0; i != lives; i++) put_sprite(12 + i * 8, 20, LOOK_HEART, CRAB);
}

void draw_figure(u16 x, u8 y, u8 look, u8 flags) {
    u8 left;
    x = x - camera + 16;
    if (x >= 176) return;
    left = (u8)x - 8;
    if (y > SEA_LEVEL - 16) flags |= BEHIND;
    if (flags & MIRRORED) look += 2;
    put_sprite(left, y + 16, look, flags);
    put_sprite(left + 8, y + 16, look ^ 2, flags);
}

/* Hides the sprites that are left over from the last frame. */
void end_sprites(void) {
    u8 *to;
    for (to = next_sprite; to < sprites_end; to += 4) *to = 0;
    sprites_end = next_sprite;
}
