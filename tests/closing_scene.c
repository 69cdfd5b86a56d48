/* locked_door.c, whose vault shows three pages that each wait for A, and then a last one. */
#define CLOSING_SCENE
#include "locked_door.c"
