/* What the parts of the game share. */
#ifndef SKERRY_H
#define SKERRY_H

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned int u16;
typedef int i16;
typedef unsigned long u32;

#define REG(low) (*(volatile u8 *)(0xFF00 + (low)))
#define OAM ((u8 *)0xC000) /* copied to the real sprite table at each vblank */

enum { KEY_RIGHT = 1, KEY_LEFT = 2, KEY_A = 16, KEY_START = 128 };
enum { TITLE, ARRIVING, PLAYING, HURT, LEAVING, GAME_OVER, FINISHED };
enum { OPEN, SOLID, FISH, EXIT };
enum { NO_FOE, CRAB, EEL, GULL }; /* also their sprite palettes; the puffin's is 0 */
enum { BEHIND = 0x80, UPSIDE_DOWN = 0x40, MIRRORED = 0x20 };

/* A position is the top left corner of a 16x16 picture, in pixels from the scene's own. */
typedef struct { u8 kind; u16 x; u8 y; } Spawn;
typedef struct { u8 kind; u16 x; u8 y, state, timer; i8 speed; u16 home; } Foe;
typedef struct {
    const u8 *cells;
    const u16 *colours;
    const Spawn *foes;
    const u8 *text;
    u8 width;
    u16 x;
    u8 y;
} Scene;

#include "assets.h"

/* A column takes 16 bytes, so that finding a cell needs no multiplication. */
#define CELL_AT(x, y) cells[((x) & 0xFFF0) | ((u8)(y) >> 4)]
#define SEA_LEVEL 128

/* state.c */
extern u32 generator;
extern u8 mode, scene, lives, fish, keys, pressed;
extern u16 camera, player_x;
extern u8 player_y, fraction_x, fraction_y;
extern i16 speed_x, speed_y;
extern u8 facing, grounded, flapping, grace, wish;
extern Foe foes[MOST_FOES];
extern u8 cells[MOST_COLUMNS * 16];

/* crt0.s and frames.s */
void sleep(void);
void vram_put(u8 *to, u8 value);
void vram_tile(u8 *to, const u8 *from);

/* system.c */
extern volatile u8 frame_count;
extern u8 scroll_x;
void start_hardware(void);
u8 roll(void);
u8 roll_below(u8 limit);
void next_frame(void);
void wait(u8 frames);
void fade_in(void);
void fade_out(void);
void chirp(u8 sweep, u8 pitch);

/* screen.c */
extern u16 last_x;
void load_scene(void);
void draw_cell(u8 column, u8 row);
void put_letter(u8 column, u8 row, u8 tile);
void follow_player(void);
void begin_sprites(void);
void draw_figure(u16 x, u8 y, u8 look, u8 flags);
void end_sprites(void);

/* player.c */
void place_player(void);
void move_player(void);
void bounce(void);
void draw_player(void);

/* foes.c */
void place_foes(void);
void run_foes(void);

#endif
