/* locked_door.c, where left and right turn the player, and up and down go forward and back. */
#define HEADING AT(0xC017)
#include "locked_door.c"
