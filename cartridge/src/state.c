/* The game's state. It is linked first, so these addresses stay put when other
   files change; the profile's labels name them. Add new variables at the end. */
#include "thicket.h"

u32 generator;
u8 map_id, player_x, player_y, facing;
u8 busy; /* 0 only while the player may start a step */
u8 story, rest_map;
u8 battle, text_open, menu, menu_row, menu_column;
u8 health, max_health, level, experience;
u8 foe_health, foe_max_health, foe_level;
u8 party_row, blackouts;
u8 person_x[MAX_PEOPLE], person_y[MAX_PEOPLE];
u8 text_box[6][20]; /* the tiles of screen rows 12 to 17 */
