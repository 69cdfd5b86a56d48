/* A hall with three doors. The left one leads to the key, and the right one to a closet.
   The top one leads to the vault, and opens only for a player who has walked on the key.

   The hall's pit takes one of three hearts, and puts the player back at the hall's start. With none
   left the game is over, and A begins it again. A spring in the closet gives them all back. The top
   row shows the hearts and the key. */
#include "small_games.h"
#define ROOM AT(0xC010)
#define MODE AT(0xC011)
#define X AT(0xC012) /* in pixels */
#define Y AT(0xC013)
#define HAS_KEY AT(0xC014)
#define HEARTS AT(0xC015)
#define HAS_ENDED AT(0xC016)
enum { HALL, KEY_ROOM, CLOSET, VAULT };
enum { WALKING, IN_A_DOOR, FALLING, GAME_OVER, READING };
enum { START_X = 80, START_Y = 112 };

/* From the screen's second row down. Each room has a torch in its top wall, at x = 3. */
const char ROOMS[][8][11] = {
    {"###!#=####",
     "#        #",
     "#        #",
     "#        #",
     "          ",
     "#     U  #",
     "#        #",
     "##########"},

    {"%%%!%%%%%%",
     "%,,,,,,,,%",
     "%,,,,,%,,%",
     "%,,,K,,,,%",
     "%,,,,,,,,,",
     "%,,%,,,,,%",
     "%,,,,,,,,%",
     "%%%%%%%%%%"},

    {"HHH!HHHHHH",
     "HHHHHHHHHH",
     "H   OHHHHH",
     "H    HHHHH",
     "     HHHHH",
     "H    HHHHH",
     "HHHHHHHHHH",
     "HHHHHHHHHH"},

    {"XXX!XXXXXX",
     "XX$$$$$$XX",
     "X$::::::$X",
     "X::::::::X",
     "X::::::::X",
     "X::::::::X",
     "XX::::::XX",
     "XXXXX:XXXX"},
};

const Picture PICTURES[] = {
    {'%', BLACK, {0x77, 0xF7, 0xE7, 0x00, 0xDE, 0xDF, 0x9E, 0x00}}, /* the other rooms' walls */
    {'H', DARK, {0xFF, 0xFF, 0x81, 0x81, 0xFF, 0xFF, 0x81, 0x81}},
    {'X', BLACK, {0xFF, 0xBD, 0xFF, 0xFF, 0xFF, 0xFF, 0xBD, 0xFF}},
    {',', LIGHT, {0x00, 0x50, 0x20, 0x00, 0x00, 0x0A, 0x04, 0x00}}, /* floors */
    {':', LIGHT, {0xF0, 0xF0, 0xF0, 0xF0, 0x0F, 0x0F, 0x0F, 0x0F}},
    {'!', BLACK, {0x10, 0x30, 0x38, 0x18, 0x00, 0x3C, 0x18, 0x18}}, /* a torch, both ways */
    {'?', BLACK, {0x08, 0x0C, 0x1C, 0x18, 0x00, 0x3C, 0x18, 0x18}},
    {'=', BLACK, {0x7E, 0xFF, 0xE7, 0xC3, 0xE7, 0xE7, 0xFF, 0xFF}}, /* the locked door */
    {'U', BLACK, {0x3C, 0x7E, 0xFF, 0xFF, 0xFF, 0xFF, 0x7E, 0x3C}}, /* the pit */
    {'O', DARK, {0x3C, 0x42, 0x99, 0xA5, 0xA5, 0x99, 0x42, 0x3C}}, /* the spring */
    {'K', BLACK, {0x00, 0xE0, 0xA0, 0xBF, 0xA5, 0xE5, 0x00, 0x00}},
    {'$', DARK, {0x00, 0x18, 0x3C, 0x7E, 0xFF, 0x7E, 0x3C, 0x18}},
    {0},
};

void place_sprites(void) {
    byte hidden = MODE == FALLING ? FRAMES & 4 : MODE;
    sprite(0, X, Y, hidden ? ' ' : (X ^ Y) & 8 ? '&' : '@');
}

byte cell_at(byte x, byte y) {
    byte name = ROOMS[ROOM][(y >> 4) - 1][x >> 4];
#ifdef KEY_AT_THE_DOOR
    if (ROOM == KEY_ROOM && x == 112 && y == 80) name = 'K';
#endif
#ifdef PARTITION
    if (ROOM == HALL && x == 48) return '#';
#endif
    return name == 'K' && HAS_KEY ? ',' : name;
}

void enter(byte room, byte to_x, byte to_y) {
    byte x, y;
    MODE = IN_A_DOOR;
    SHADES = 0;
    wait(12);
    begin_screen();
    ROOM = room;
    X = to_x;
    Y = to_y;
    for (y = 1; y != 9; y++)
        for (x = 0; x != 10; x++) draw(x, y, cell_at(x << 4, y << 4));
    draw_hearts(HEARTS);
    if (HAS_KEY) draw(8, 0, 'K');
    show_screen();
    MODE = WALKING;
}

void begin_game(void) {
    HEARTS = 3;
    HAS_KEY = 0;
    enter(HALL, START_X, START_Y);
}

void fall(void) {
    MODE = FALLING;
    draw_hearts(--HEARTS);
    wait(32);
    if (HEARTS) {
        X = START_X;
        Y = START_Y;
        MODE = WALKING;
    } else {
        MODE = GAME_OVER;
        game_over(A);
        begin_game();
    }
}

void enter_the_vault(byte x) {
    enter(VAULT, x, 112);
#ifdef CLOSING_SCENE
    for (MODE = READING, x = 0;; x++) {
        write(3, 2 + x, x == 3 ? "OVER" : "GAME");
        while (x == 3) {
            HAS_ENDED = 1;
            next_frame();
        }
        wait_for(A);
    }
#endif
}

void step(byte way) {
    byte x = X + (way == RIGHT ? 16 : way == LEFT ? -16 : 0);
    byte y = Y + (way == DOWN ? 16 : way == UP ? -16 : 0);
    byte name = cell_at(x, y);
    if (name == '=' && HAS_KEY) draw(x >> 4, y >> 4, ' ');
    else if (name != ' ' && name != ',' && name != ':' && name != 'K' && name != 'U' && name != 'O')
        return;
    while (X != x || Y != y) {
        if (way == RIGHT) X++;
        if (way == LEFT) X--;
        if (way == UP) Y--;
        if (way == DOWN) Y++;
        next_frame();
    }
    if (name == 'U') fall();
    else if (name == 'O') draw_hearts(HEARTS = 3);
    else if (name == 'K') {
        HAS_KEY = 1;
        draw(x >> 4, y >> 4, ',');
        draw(8, 0, 'K');
    }
#ifdef BACK_DOOR
    else if (x == 0 && ROOM == CLOSET) enter(HALL, 16, 32);
#endif
    else if (x == 0) enter(ROOM == HALL ? KEY_ROOM : HALL, 128, y);
    else if (x == 144) enter(ROOM == HALL ? CLOSET : HALL, 16, y);
    else if (y == 16) enter_the_vault(x);
    else if (y == 128) enter(HALL, x, 32);
}

void play(void) {
    begin_game();
    for (;;) {
        next_frame();
        if (!(FRAMES & 7)) draw(3, 1, RANDOM & 1 ? '!' : '?');
#ifdef HEADING
        if (PRESSED & (LEFT | RIGHT)) HEADING = (HEADING + (PRESSED & LEFT ? 3 : 1)) & 3;
        draw(5, 0, "AEGM"[HEADING]);
        if (HELD & (UP | DOWN)) step("\4\1\10\2"[(HEADING + (HELD & DOWN ? 2 : 0)) & 3]);
#else
        if (HELD & 15) step(HELD & -HELD & 15);
#endif
    }
}
