/* Drawing a grey line a tile at a time, where PyBoy goes a pixel at a time. It keeps the sprites. */

#pragma once

#include "pyboy.h"

#if PY_BIG_ENDIAN
#error "spread() is for little-endian machines"
#endif

enum { WINDOW_ORIGIN = 7 };

/* Whether the present line is for us. After the last line, PyBoy has its window to rewind. */
static int can_draw(const Screen *screen) {
    return !screen->colour && screen->control->background_on && screen->line < ROWS - 1;
}

/* One byte for each bit, the highest first. */
static uint64_t spread(uint8_t bits) {
    return (bits * 0x8040201008040201u >> 7) & 0x0101010101010101u;
}

/* The colour numbers of `count` pixels of a map, from (x, y). It writes up to a tile either side. */
static void read_map(const Screen *screen, int map, int x, uint8_t y, int count, uint8_t *numbers) {
    const uint8_t *row = screen->video + map + y / 8 * 32, *planes = screen->video + 2 * (y % 8);
    int flip = screen->control->unsigned_tiles ? 0 : 128;
    for (unsigned column = x / 8; (int)column * 8 < x + count; column++) {
        int tile = 16 * ((row[column % 32] ^ flip) + flip);
        uint64_t eight = spread(planes[tile]) | spread(planes[tile + 1]) << 1;
        memcpy(numbers + ((int)column * 8 - x), &eight, 8);
    }
}

static void draw_line(Screen *screen) {
    Renderer *renderer = screen->renderer;
    const Control *control = screen->control;
    int line = screen->line, window = screen->window_x - WINDOW_ORIGIN;
    uint8_t padded[8 + COLUMNS + 8], *numbers = padded + 8;
    read_map(screen, control->background_map, screen->scroll_x, screen->scroll_y + line, COLUMNS, numbers);
    if (control->window_on && renderer->window_reached && window < COLUMNS) {
        int left = Py_MAX(window, 0);
        uint8_t y = ++renderer->window_line;
        read_map(screen, control->window_map, left - window, y, COLUMNS - left, numbers + left);
    }
    const uint32_t *colours = screen->background_palette->colours;
    uint32_t *pixels = (uint32_t *)renderer->pixels.data + COLUMNS * line;
    uint8_t *clear = (uint8_t *)renderer->attributes.data + COLUMNS * line;
    for (int x = 0; x < COLUMNS; x += 8) {
        for (int i = x; i < x + 8; i++) pixels[i] = colours[numbers[i]]; /* so that it is unrolled */
    }
    for (int x = 0; x < COLUMNS; x++) clear[x] = !numbers[x];
    renderer->methods->draw_sprites(renderer, line, renderer->pixels, renderer->attributes, 0);
}
