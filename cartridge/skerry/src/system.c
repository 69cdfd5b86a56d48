/* Frames, buttons, chance, palettes and sound. */
#include "skerry.h"

volatile u8 frame_count, frame_done;
u8 scroll_x;

#include "keys_and_chance.inc"

void next_frame(void) {
    sleep();
    read_keys();
}

void wait(u8 frames) {
    while (frames--) next_frame();
}

/* Call it during vblank. A step is four background palettes, then four for sprites. */
static void set_brightness(u8 step) {
    const u8 *from = (const u8 *)scenes[scene].colours + step * 64;
    u8 i;
    REG(0x68) = 0x80;
    for (i = 32; i; i--) REG(0x69) = *from++;
    REG(0x6A) = 0x80;
    for (i = 32; i; i--) REG(0x6B) = *from++;
}

static void fade_to(u8 step) {
    wait(3);
    sleep();
    set_brightness(step);
}

void fade_in(void) {
    u8 step;
    for (step = 1; step != FADE_STEPS; step++) fade_to(step);
}

void fade_out(void) {
    u8 step = FADE_STEPS - 1;
    while (step--) fade_to(step);
}

static void load_tiles(u8 *to, const u8 *from, u8 count) {
    for (; count; count--, to += 16, from += 16) vram_tile(to, from);
}

void start_hardware(void) {
    REG(0xFF) = 0;
    REG(0x00) = 0x30;
    REG(0x4D) = 1; /* STOP now switches to double speed */
    __asm__("stop\n nop");
    REG(0x40) = 0x87; /* LCD and tall sprites on; tiles from 8800 */
    REG(0x42) = 0;
    REG(0x26) = 0x80; /* sound on, both speakers */
    REG(0x24) = 0x55;
    REG(0x25) = 0xFF;
    REG(0x0F) = 0;
    REG(0xFF) = 1; /* vblank is the only interrupt */
    __asm__("ei");
    sleep();
    set_brightness(0);
    load_tiles((u8 *)0x8000, sprite_tiles, SPRITE_TILE_COUNT);
    load_tiles((u8 *)0x8800, font_tiles, FONT_TILE_COUNT);
    load_tiles((u8 *)0x9000, world_tiles, WORLD_TILE_COUNT);
}

void chirp(u8 sweep, u8 pitch) {
    REG(0x10) = sweep;
    REG(0x11) = 0x80;
    REG(0x12) = 0x82;
    REG(0x13) = pitch;
    REG(0x14) = 0x86;
}
