/* Push every box on to a mark. There are three levels, and after the last comes the first again.

   A press is one step, and a long hold repeats. A box cannot be pulled, so a wrong push may be
   final. SELECT restarts the level. The top row shows the level and the moves made in it. */
#include "small_games.h"
#define LEVEL AT(0xC010) /* from 0 */
#define BETWEEN_LEVELS AT(0xC011)
#define PLAYER AT(0xC012) /* a cell: 8 * y + x */
#define MOVES AT(0xC013)  /* up to 99 */
#define LOOSE AT(0xC014)  /* boxes that are not on a mark */
#define HELD_FOR AT(0xC015)
#define STRIDE AT(0xC016) /* frames left of the walking picture */
#define BLINK AT(0xC017)
#define BOARD ((volatile byte *)0xC020) /* 8 by 6 cells, of these bits: */
enum { MARK = 1, BOX = 2, WALL = 4, CELLS = 48 };

const char LEVELS[][CELLS + 1] = {
    " ###### "
    " #  . # "
    " #    # "
    " # $  # "
    " #@   # "
    " ###### ",

    "########"
    "# .    #"
    "#  $ # #"
    "#@  $  #"
    "#    . #"
    "########",

    "########"
    "#. #  .#"
    "# $  $ #"
    "#  $#  #"
    "#.   @ #"
    "########",
};

const Picture PICTURES[] = {
    {'.', DARK, {0x00, 0x42, 0x24, 0x18, 0x18, 0x24, 0x42, 0x00}},
    {'$', BLACK, {0xFF, 0x81, 0xBD, 0xA5, 0xA5, 0xBD, 0x81, 0xFF}},
    {'*', BLACK, {0xFF, 0xFF, 0xFF, 0xE7, 0xE7, 0xFF, 0xFF, 0xFF}}, /* a box on a mark */
    {'-', BLACK, {0x3C, 0x7E, 0x7E, 0x3C, 0xFF, 0x3C, 0x24, 0x66}}, /* the player, blinking */
    {'L', BLACK, {0x00, 0x40, 0x40, 0x40, 0x40, 0x40, 0x7C, 0x00}},
    {'0', BLACK, {0x00, 0x38, 0x4C, 0x54, 0x54, 0x64, 0x38, 0x00}},
    {'1', BLACK, {0x00, 0x10, 0x30, 0x10, 0x10, 0x10, 0x38, 0x00}},
    {'2', BLACK, {0x00, 0x38, 0x44, 0x08, 0x10, 0x20, 0x7C, 0x00}},
    {'3', BLACK, {0x00, 0x78, 0x04, 0x38, 0x04, 0x04, 0x78, 0x00}},
    {'4', BLACK, {0x00, 0x48, 0x48, 0x48, 0x7C, 0x08, 0x08, 0x00}},
    {'5', BLACK, {0x00, 0x7C, 0x40, 0x78, 0x04, 0x04, 0x78, 0x00}},
    {'6', BLACK, {0x00, 0x38, 0x40, 0x78, 0x44, 0x44, 0x38, 0x00}},
    {'7', BLACK, {0x00, 0x7C, 0x04, 0x08, 0x10, 0x10, 0x10, 0x00}},
    {'8', BLACK, {0x00, 0x38, 0x44, 0x38, 0x44, 0x44, 0x38, 0x00}},
    {'9', BLACK, {0x00, 0x38, 0x44, 0x44, 0x3C, 0x04, 0x38, 0x00}},
    {0},
};

void place_sprites(void) {} /* everything is background */

void draw_cell(byte cell) {
    byte name = " .$*#"[BOARD[cell]];
    if (cell == PLAYER) name = STRIDE ? '&' : BLINK ? '-' : '@';
    draw(1 + (cell & 7), 2 + (cell >> 3), name);
}

void draw_moves(void) {
    byte tens = 0, ones = MOVES;
    for (; ones >= 10; ones -= 10) tens++;
    draw(7, 0, '0' + tens);
    draw(8, 0, '0' + ones);
}

void begin_level(void) {
    byte cell, name;
    const char *plan = LEVELS[LEVEL];
    BETWEEN_LEVELS = 1;
    SHADES = 0;
    wait(20);
    begin_screen();
    MOVES = LOOSE = HELD_FOR = STRIDE = BLINK = 0;
    for (cell = 0; cell != CELLS; cell++) {
        name = plan[cell];
        BOARD[cell] = name == '#' ? WALL : name == '$' ? BOX : name == '.' ? MARK : 0;
        if (name == '$') LOOSE++;
        if (name == '@') PLAYER = cell;
    }
    for (cell = 0; cell != CELLS; cell++) draw_cell(cell);
    draw(1, 0, 'L');
    draw(2, 0, '1' + LEVEL);
    draw_moves();
    show_screen();
    BETWEEN_LEVELS = 0;
}

void step(byte way) {
    byte by = way & RIGHT ? 1 : way & LEFT ? -1 : way & UP ? -8 : 8;
    byte from = PLAYER, to = from + by, beyond = to + by;
    if (BOARD[to] & WALL) return;
    if (BOARD[to] & BOX) {
        if (BOARD[beyond] & (WALL | BOX)) return;
        BOARD[to] &= ~BOX;
        BOARD[beyond] |= BOX;
        if (BOARD[to] & MARK) LOOSE++;
        if (BOARD[beyond] & MARK) LOOSE--;
        draw_cell(beyond);
    }
    PLAYER = to;
    STRIDE = 8;
    if (MOVES != 99) MOVES++;
    draw_cell(from);
    draw_moves();
}

void play(void) {
    begin_level();
    for (;;) {
        next_frame();
        if (STRIDE) STRIDE--;
        if (BLINK) BLINK--;
        else if (RANDOM < 2) BLINK = 6;
        HELD_FOR = HELD & 15 && !(PRESSED & 15) ? HELD_FOR + 1 : 0;
        if (PRESSED & SELECT) begin_level();
        else if (PRESSED & 15) step(PRESSED);
        else if (HELD_FOR == 40) { /* and then every 10 frames */
            HELD_FOR = 30;
            step(HELD);
        }
        draw_cell(PLAYER);
        if (!LOOSE) {
            wait(20);
            LEVEL = LEVEL == 2 ? 0 : LEVEL + 1;
            begin_level();
        }
    }
}
