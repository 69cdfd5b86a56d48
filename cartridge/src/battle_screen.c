/* How a battle looks. Pictures borrow the world's tile memory. */
#include "thicket.h"

#define BAR_PIXELS 48

/* Covers the map in black: blinds for a wild creature, closing walls for a trainer. */
void wipe(u8 kind) {
    u8 i;
    flash(kind == WILD ? 3 : 4);
    hide_sprites();
    if (kind == WILD) {
        for (i = 0; i != 20; i++) {
            u8 row;
            for (row = 0; row != 18; row++) put_background((row & 1) ? i : 19 - i, row, TILE_BLACK);
            wait(2);
        }
    } else {
        for (i = 0; i != 10; i++) {
            fill(i, 0, 1, 18, TILE_BLACK);
            fill(19 - i, 0, 1, 18, TILE_BLACK);
            wait(6);
        }
    }
    palette = 0xFF;
    animating = 0;
    wait(kind == WILD ? 24 : 36);
}

void draw_picture(u8 foe, const u8 *picture) {
    u8 x, y, tile = foe ? 36 : 0, column = foe ? 12 : 1, row = foe ? 0 : 6;
    fill(column, row, 6, 6, TILE_SPACE);
    if (!picture) return;
    load_tiles(WORLD_TILES + tile * 16, picture, 36);
    for (y = 0; y != 6; y++)
        for (x = 0; x != 6; x++) put_background(column + x, row + y, tile++);
}

static void draw_bracket(u8 column, u8 row) {
    put(column, row - 1, TILE_SIDE);
    put(column, row, TILE_BOTTOM_LEFT);
    fill(column + 1, row, 9, 1, TILE_ACROSS);
}

void draw_party_row(u8 count) {
    u8 i;
    draw_bracket(1, 3);
    for (i = 0; i != 6; i++) put(3 + i, 2, i < count ? TILE_ACORN : TILE_NO_ACORN);
    party_row = 1;
}

static u8 bar_length(u8 value, u8 most) {
    u8 length = (u16)value * BAR_PIXELS / most;
    return value && !length ? 1 : length;
}

static void draw_bar(u8 foe, u8 length) {
    u8 i, part, column = foe ? 3 : 11, row = foe ? 2 : 9;
    put(column++, row, TILE_HEART);
    for (i = 0; i != 6; i++) {
        part = length > 8 ? 8 : length;
        put(column++, row, TILE_BAR + part);
        length -= part;
    }
    put(column, row, TILE_BAR_END);
}

static void draw_title(u8 column, u8 row, const u8 *name, u8 its_level) {
    fill(column, row, 9, 1, TILE_SPACE);
    print(column, row, name);
    print(column + 3, row + 1, text_level);
    print_number(column + 5, row + 1, its_level);
}

static void draw_health(u8 column, u8 row) {
    print_number(column, row, health);
    put(column + 2, row, TILE_SLASH);
    print_number(column + 3, row, max_health);
}

void draw_foe_panel(const u8 *name) {
    draw_bar(1, bar_length(foe_health, foe_max_health));
    party_row = 0;
    draw_title(1, 0, name, foe_level);
    draw_bracket(1, 3);
}

void draw_own_panel(void) {
    draw_bar(0, bar_length(health, max_health));
    draw_title(10, 7, text_tuft, level);
    draw_health(12, 10);
    draw_bracket(9, 11);
}

/* The health byte has already dropped; the bar catches up a pixel a frame. */
void drain_bar(u8 foe, u8 from) {
    u8 most = foe ? foe_max_health : max_health;
    u8 length = bar_length(from, most), goal = bar_length(foe ? foe_health : health, most);
    while (length > goal) {
        draw_bar(foe, --length);
        next_frame();
    }
    if (!foe) draw_health(12, 10);
}

void draw_stats(void) {
    draw_frame(0, 0, 20, 12);
    print(2, 2, text_stats_title);
    print(2, 5, text_stats_level);
    print_number(16, 5, level);
    print(2, 7, text_stats_health);
    draw_health(13, 7);
    print(2, 9, text_stats_practice);
    print_number(16, 9, experience);
    open_box();
    print(1, 14, text_stats_hint);
}
