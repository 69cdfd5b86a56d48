/* Frames, buttons, chance, palettes and sound. */
#include "thicket.h"

volatile u8 frame_count, frame_done;
u8 scroll_x, scroll_y, window_y, palette, sprite_palette;
u8 keys, pressed, animating;

static const u8 shades[4] = {0xE4, 0xF9, 0xFE, 0xFF};
static const u8 sprite_shades[4] = {0xE0, 0xF4, 0xF8, 0xFF};

static void set_darkness(u8 darkness) {
    palette = shades[darkness];
    sprite_palette = sprite_shades[darkness];
}

void start_hardware(void) {
    generator = 0x7A1C4E75;
    window_y = 144;
    set_darkness(3);
    REG(0x4B) = 7;    /* the window starts at the left edge */
    REG(0x40) = 0xE7; /* LCD, window and tall sprites on; tiles from 8800 */
    REG(0x26) = 0x80; /* sound on, both speakers */
    REG(0x24) = 0x55;
    REG(0x25) = 0xFF;
    REG(0x0F) = 0;
    REG(0xFF) = 1; /* vblank is the only interrupt */
    sleep();
}

#include "keys_and_chance.inc"

static void animate_tiles(void) {
    u8 i;
    const u8 *from = animated_tiles + ((frame_count & 32) ? ANIMATED_COUNT * 16 : 0);
    for (i = 0; i != ANIMATED_COUNT; i++, from += 16)
        vram_tile(WORLD_TILES + animated_slots[i] * 16, from);
}

void next_frame(void) {
    sleep();
    if (animating && !(frame_count & 31)) animate_tiles();
    read_keys();
}

void wait(u8 frames) {
    while (frames--) next_frame();
}

void load_tiles(u8 *to, const u8 *from, u8 count) {
    for (; count; count--, to += 16, from += 16) vram_tile(to, from);
}

/* Column and row count from the screen's corner, wherever it has scrolled to. */
void put_background(u8 column, u8 row, u8 tile) {
    column = (column + (scroll_x >> 3)) & 31;
    row = (row + (scroll_y >> 3)) & 31;
    vram_put((u8 *)0x9800 + ((u16)row << 5) + column, tile);
}

void fill(u8 column, u8 row, u8 width, u8 height, u8 tile) {
    u8 i;
    for (; height; height--, row++)
        for (i = 0; i != width; i++) put_background(column + i, row, tile);
}

void hide_sprites(void) {
    u8 i;
    for (i = 0; i != 160; i += 4) OAM[i] = 0;
}

void fade_out(void) {
    u8 darkness;
    for (darkness = 1; darkness != 4; darkness++) {
        set_darkness(darkness);
        wait(6);
    }
}

void fade_in(void) {
    u8 darkness = 3;
    while (darkness--) {
        wait(6);
        set_darkness(darkness);
    }
}

void flash(u8 times) {
    while (times--) {
        palette = 0x1B;
        wait(5);
        palette = shades[0];
        wait(5);
    }
}

void beep(u8 pitch) {
    REG(0x16) = 0x80;
    REG(0x17) = 0x71;
    REG(0x18) = pitch;
    REG(0x19) = 0x87;
}

void thud(void) {
    REG(0x21) = 0x91;
    REG(0x22) = 0x55;
    REG(0x23) = 0x80;
}
