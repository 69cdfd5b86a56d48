/* What the parts of the game share. */
#ifndef THICKET_H
#define THICKET_H

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned int u16;
typedef unsigned long u32;

#define REG(low) (*(volatile u8 *)(0xFF00 + (low)))
#define OAM ((u8 *)0xC000) /* copied to the real sprite table at each vblank */
#define SPRITE_TILES ((u8 *)0x8000)
#define FONT_TILES ((u8 *)0x8800)
#define WORLD_TILES ((u8 *)0x9000)

enum { KEY_RIGHT = 1, KEY_LEFT = 2, KEY_UP = 4, KEY_DOWN = 8, KEY_A = 16, KEY_B = 32, KEY_START = 128 };
enum { UP, DOWN, LEFT, RIGHT };
enum { SOLID = 1, GRASS = 2, LEDGE = 4, COUNTER = 8, DOORWAY = 16 };
enum { NO_BATTLE, WILD, DUEL };
enum { NO_MENU, MENU_BATTLE, MENU_MOVES, MENU_STATS, MENU_QUESTION };
enum { TEXT_END, TEXT_LINE, TEXT_SCROLL, TEXT_PAGE, TEXT_NAME };
enum {
    HAS_TUFT = 1, MET_RIVAL = 2, HAS_OIL = 4, HAS_LAMP = 8,
    BEAT_SCOUT = 16, BEAT_FORAGER = 32, BEAT_RANGER = 64, SAW_ENDING = 128
};

#define MAX_PEOPLE 6
#define NOBODY 0xFF
#define CANCELLED 0xFF

typedef struct { u8 x, y, map, to_x, to_y, facing; } Door;
typedef struct { u8 x, y; const u8 *text; } Sign;
typedef struct { const u8 *name, *picture; u8 health, bite; } Creature;
typedef struct {
    const u8 *name, *picture, *challenge, *beaten;
    u8 flag, sight, count, creatures[3], levels[3];
} Trainer;
typedef struct {
    u8 x, y, look, facing, wanders;
    u8 needs, until; /* story flags that bring the person in, and take them away */
    const u8 *text;
    void (*script)(void);
    const Trainer *trainer;
} Person;
typedef struct {
    u8 width, height, outside;
    const u8 *cells;
    u8 door_count; const Door *doors;
    u8 sign_count; const Sign *signs;
    u8 person_count; const Person *people;
    u8 encounter_rate, lowest_level, creatures[4]; /* the rate is out of 256 */
    void (*on_step)(void);
} Map;

#include "assets.h"

/* state.c */
extern u32 generator;
extern u8 map_id, player_x, player_y, facing, busy, story, rest_map;
extern u8 battle, text_open, menu, menu_row, menu_column;
extern u8 health, max_health, level, experience, foe_health, foe_max_health, foe_level;
extern u8 party_row, blackouts;
extern u8 person_x[MAX_PEOPLE], person_y[MAX_PEOPLE];
extern u8 text_box[6][20];

/* crt0.s */
void sleep(void);
void vram_put(u8 *to, u8 value);
void vram_tile(u8 *to, const u8 *from);

/* system.c */
extern volatile u8 frame_count;
extern u8 scroll_x, scroll_y, window_y, palette, sprite_palette, keys, pressed, animating;
void start_hardware(void);
void next_frame(void);
void wait(u8 frames);
u8 roll(void);
u8 roll_below(u8 limit);
void load_tiles(u8 *to, const u8 *from, u8 count);
void put_background(u8 column, u8 row, u8 tile);
void fill(u8 column, u8 row, u8 width, u8 height, u8 tile);
void hide_sprites(void);
void fade_out(void);
void fade_in(void);
void flash(u8 times);
void beep(u8 pitch);
void thud(void);

/* text.c */
extern const u8 *spoken_name;
void put(u8 column, u8 row, u8 tile);
void print(u8 column, u8 row, const u8 *text);
void print_number(u8 column, u8 row, u8 number);
void draw_frame(u8 column, u8 row, u8 width, u8 height);
void open_box(void);
void close_box(void);
void write(const u8 *text);
void say(const u8 *text);
u8 choose(u8 kind, u8 column, u8 row, u8 rows, u8 columns, u8 row_gap);
u8 ask(const u8 *text);

/* world.c */
extern const Map *map;
extern const i8 step_x[4], step_y[4];
extern i8 walked_x, walked_y;
extern u8 next_x, next_y, stride, hop;
u8 cell_kind(u8 x, u8 y);
void draw_world(void);
void restore_world(void);
void enter_map(u8 id, u8 x, u8 y, u8 direction);
void warp(u8 id, u8 x, u8 y, u8 direction);
void walk(u8 direction);
void explore(void);

/* people.c */
void place_people(void);
void move_people(void);
void draw_people(void);
u8 person_at(u8 x, u8 y);
void talk_to(u8 who);
u8 watch_for_player(void);

/* battle.c */
void set_level(u8 to);
void wild_battle(void);
u8 duel(const Trainer *trainer);

/* battle_screen.c */
void wipe(u8 kind);
void draw_picture(u8 foe, const u8 *picture);
void draw_party_row(u8 count);
void draw_foe_panel(const u8 *name);
void draw_own_panel(void);
void drain_bar(u8 foe, u8 from);
void draw_stats(void);

/* story.c */
void black_out(void);

#endif
