/* The game's state. It is linked first, so the profile's addresses stay put. */
#include "skerry.h"

u32 generator;
u8 mode, scene, lives, fish, keys, pressed;
u16 camera, player_x;
u8 player_y, fraction_x, fraction_y; /* fractions and speeds are in 256ths of a pixel */
i16 speed_x, speed_y;
u8 facing, grounded;
u8 flapping; /* A has been down ever since the jump began */
u8 grace;    /* frames left in which to jump after walking off an edge */
u8 wish;     /* frames left in which an early press of A still counts */
Foe foes[MOST_FOES];
u8 cells[MOST_COLUMNS * 16];
