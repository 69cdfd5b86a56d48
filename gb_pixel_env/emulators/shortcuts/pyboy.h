/* The parts of PyBoy 2.8.1 as they lie in memory: their first fields, in its .pxd files' order. */

#pragma once

#include <Python.h>
#include <stdint.h>

#define PART(Methods) PyObject_HEAD const Methods *methods;

enum { COLUMNS = 160, ROWS = 144 };
enum { BLANK = 0, SEARCH = 2, TRANSFER = 3 }; /* a line's modes */

typedef struct Board Board;
typedef struct Processor Processor;
typedef struct Renderer Renderer;
typedef struct Screen Screen;

typedef struct {
    void *owner, *data;
    Py_ssize_t layout[3][8];
} View;

typedef struct {
    void *before[4];
    int (*tick)(Processor *, int64_t cycles);
    void *after[3];
} ProcessorMethods;

typedef struct {
    void *before[1];
    uint8_t (*tick)(Screen *, uint64_t now);
    void *after[11];
} ScreenMethods;

typedef struct {
    void *before[13];
    void (*draw_sprites)(Renderer *, int line, View pixels, View attributes, int on_top);
} RendererMethods;

typedef struct {
    PART(void)
    uint8_t value;
    int on, window_bit, window_on, unsigned_tiles, other_bits[3], background_on, priority;
    uint16_t background_map, window_map;
} Control;

typedef struct {
    PART(void)
    uint8_t value, mode;
} Status;

typedef struct {
    PART(void)
    uint8_t value;
    uint32_t colours[4];
} Palette;

struct Renderer {
    PART(RendererMethods)
    Screen *screen;
    View stale_tiles[2];
    void *format[2];
    int colour;
    void *buffers[5];
    View pixels, attributes, caches[5];
    int sprites[10], window_line, window_reached;
};

struct Screen {
    PART(ScreenMethods)
    int undrawn;
    uint8_t video[8192], sprites[160];
    uint8_t scroll_y, scroll_x, window_y, window_x, priority, next_mode, transition;
    int frame_done, first_frame, reset, other_flags[2];
    uint8_t line, compared_line;
    int16_t sprite_delay;
    uint64_t clock, next_event;
    Control *control;
    Status *status;
    Palette *background_palette, *sprite_palettes[2];
    Renderer *renderer;
    uint8_t registers_by_line[ROWS][5];
    uint64_t ticked_at;
    int64_t to_event, to_frame;
    int colour, dropped_colour;
    uint8_t double_speed, colour_video[8192];
    void *colour_registers[5];
};

typedef struct {
    PART(void)
    uint64_t divider, count, reload, control, cycles, reload_cycles, shifts[4];
    uint8_t reloading;
} Timer;

typedef struct {
    PART(void)
    uint64_t data, control;
    int colour;
    int64_t clocks[4];
    int sending;
} Serial;

typedef struct {
    PART(void)
    uint8_t registers[6];
    int active;
} VideoCopy;

struct Processor {
    PART(ProcessorMethods)
    int interrupts_on, interrupt_queued, halted, other_flags[3];
    uint8_t bytes[4], raised, enabled;
    int64_t cycles;
    int16_t registers[6];
    int pointers[3];
    Board *board;
};

struct Board {
    PART(void)
    void *others[3];
    Screen *screen;
    Processor *processor;
    Timer *timer;
    Serial *serial;
    void *more[4];
    int flags[4];
    char sent[1024];
    uint16_t sent_count;
    int copying_sprites, reading_sprites;
    uint8_t copy[2];
    int64_t copy_began;
    VideoCopy *video_copy;
};
