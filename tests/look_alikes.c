/* Rooms of 10 by 9 cells, walled all round, with doors in the top wall.

   The hall's door at x = 2 leads to a decoy, and its door at x = 8 to the study. Those two look the
   same, and have the same LOOK: only ROOM tells them apart. The study's door at x = 2 leads on to
   the attic. The decoy's door leads to the study. A door is shut unless it is listed here.

   B and a direction together dash to the wall. A does nothing. */
#define AT(address) (*(volatile unsigned char *)(address))
#define PAD AT(0xFF00)
#define PENDING AT(0xFF0F)
#define ENABLED AT(0xFFFF)
#define LCD AT(0xFF40)
#define SHADES AT(0xFF47)
#define LOOK AT(0xC000)
#define X AT(0xC010) /* in pixels */
#define Y AT(0xC012)
#define IN_A_DOOR AT(0xC020)
#define ROOM AT(0xC030)
enum { HALL, STUDY, DECOY, ATTIC };
enum { RIGHT = 1, LEFT = 2, UP = 4, DOWN = 8, B = 32 };

void next_frame(void);
void enter(unsigned char room);
unsigned char step(unsigned char way);

void main(void) {
    unsigned char held, *at;
    ENABLED = 1;
    next_frame();
    LCD = 0;
    for (at = (unsigned char *)0xFE00; at != (unsigned char *)0xFEA0; at++) *at = 0;
    for (held = 0; held != 96; held++) /* tiles: white, light, dark, then black ones */
        AT(0x8000 + held) = held < 16 ? 0 : held < 32 ? -(~held & 1) : held < 48 ? -(held & 1) : 255;
    AT(0xFF48) = 0xE4;
    LCD = 0x97;
    enter(HALL);
    for (;;) {
        next_frame();
        PAD = 0x20;
        held = ~PAD & 15;
        PAD = 0x10;
        held |= ~PAD << 4;
        if (held & 15)
            while (step(held & -held & 15) && held & B) {}
    }
}

void next_frame(void) {
    PENDING = 0;
    __asm__("halt\n nop");
    AT(0xFE00) = AT(0xFE04) = Y + 16;
    AT(0xFE01) = X + 8;
    AT(0xFE05) = X + 16;
    AT(0xFE02) = AT(0xFE06) = 4;
}

void enter(unsigned char room) {
    unsigned char x, y, tile;
    IN_A_DOOR = 1;
    SHADES = 0;
    for (x = 0; x != 20; x++) next_frame();
    LCD = 0;
    ROOM = room;
    LOOK = room == DECOY ? STUDY : room;
    for (y = 0; y != 18; y++)
        for (x = 0; x != 20; x++) {
            tile = LOOK == HALL ? y == 9 : LOOK == STUDY ? x & 2 && y & 4 : !((x + y) & 3);
            if (x < 2 || x > 17 || y < 2 || y > 15) tile = 2;
            if (y < 2 && LOOK != ATTIC && (x >> 1 == 2 || (x >> 1 == 8 && LOOK == HALL))) tile = 0;
            AT(0x9800 + (y << 5) + x) = tile;
        }
    X = LOOK == HALL ? 16 : 96;
    Y = 112;
    LCD = 0x97;
    next_frame();
    SHADES = 0xE4;
    IN_A_DOOR = 0;
}

/* Whether it took a step within the room. */
unsigned char step(unsigned char way) {
    if (way == UP && Y == 16) {
        if (X == 32 && ROOM != ATTIC) enter(ROOM == HALL ? DECOY : ROOM == STUDY ? ATTIC : STUDY);
        else if (X == 128 && ROOM == HALL) enter(STUDY);
        return 0;
    }
    if (way == RIGHT ? X == 128 : way == LEFT ? X == 16 : way == DOWN && Y == 112) return 0;
    do {
        if (way == RIGHT) X++;
        if (way == LEFT) X--;
        if (way == UP) Y--;
        if (way == DOWN) Y++;
        next_frame();
    } while ((X | Y) & 15);
    return 1;
}
