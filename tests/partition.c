/* back_door.c, where a wall parts that corner from the rest of the hall. */
#define PARTITION
#include "back_door.c"
