/* locked_door.c, where the way out of the closet leads to the far corner of the hall. */
#define BACK_DOOR
#include "locked_door.c"
