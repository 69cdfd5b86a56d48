/* locked_door.c, where a key lies on the first step into its room. */
#define KEY_AT_THE_DOOR
#include "locked_door.c"
