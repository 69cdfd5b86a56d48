/* Run left and right under falling rocks, half of which are aimed. There is no score, and no end
   but losing.

   A hit takes one of three hearts, and the player then flashes and is safe for a second. START
   leaves the title and the game-over screen. A wait there changes the rocks. */
#include "small_games.h"
#define MODE AT(0xC010)
#define HEARTS AT(0xC011)
#define X AT(0xC012)         /* in pixels */
#define SAFE_FOR AT(0xC013)  /* frames */
#define NEXT_ROCK AT(0xC014) /* frames until it falls */
#define ROCK_X ((volatile byte *)0xC020)
#define ROCK_Y ((volatile byte *)0xC024) /* 0 where there is no rock */
enum { TITLE, PLAYING, GAME_OVER };
enum { ROCKS = 2, Y = 112, REACH = 12 };

const Picture PICTURES[] = {
    {'*', BLACK, {0x3C, 0x7E, 0xDF, 0xFF, 0xFF, 0xFB, 0x7E, 0x3C}},
    {'^', LIGHT, {0x00, 0x00, 0x10, 0x38, 0x7A, 0xFF, 0xFF, 0xFF}}, /* far hills */
    {'D', BLACK, {0x00, 0x78, 0x44, 0x44, 0x44, 0x44, 0x78, 0x00}},
    {0},
};

void place_sprites(void) {
    byte rock, shown = MODE == PLAYING;
    sprite(0, X, Y, !shown || SAFE_FOR & 4 ? ' ' : HELD & (LEFT | RIGHT) && X & 8 ? '&' : '@');
    for (rock = 0; rock != ROCKS; rock++)
        sprite(1 + rock, ROCK_X[rock], ROCK_Y[rock], shown && ROCK_Y[rock] ? '*' : ' ');
}

void begin_game(void) {
    byte rock;
    begin_screen();
    for (rock = 0; rock != ROCKS; rock++) ROCK_Y[rock] = 0;
    HEARTS = 3;
    X = 72;
    SAFE_FOR = 0;
    NEXT_ROCK = 60;
    draw_hearts(HEARTS);
    write(0, 7, "^^ ^  ^^ ^");
    write(0, 8, "##########");
    show_screen();
    MODE = PLAYING;
}

/* In the player's column, or in any of the ten. */
void drop(byte rock) {
    byte column = RANDOM * 10 >> 8;
    ROCK_X[rock] = RANDOM & 1 ? (X + 8) & 0xF0 : column << 4;
    ROCK_Y[rock] = 16;
    NEXT_ROCK = 36 + (RANDOM >> 1 & 15);
}

void fall(byte rock) {
    byte y = ROCK_Y[rock] + 2, across = ROCK_X[rock] - X + REACH;
    byte hits = y > Y - REACH && across && across < 2 * REACH && !SAFE_FOR;
    ROCK_Y[rock] = hits || y > Y ? 0 : y;
    if (hits) {
        draw_hearts(--HEARTS);
        SAFE_FOR = 60;
    }
}

void play(void) {
    byte rock;
    write(2, 3, "DODGE*");
    wait_for(START);
    for (;;) {
        begin_game();
        while (HEARTS) {
            next_frame();
            if (HELD & LEFT && X != 0) X -= 2;
            if (HELD & RIGHT && X != 144) X += 2;
            if (SAFE_FOR) SAFE_FOR--;
            if (NEXT_ROCK) NEXT_ROCK--;
            for (rock = 0; rock != ROCKS; rock++)
                if (ROCK_Y[rock]) fall(rock);
                else if (!NEXT_ROCK) drop(rock);
        }
        MODE = GAME_OVER;
        game_over(START);
    }
}
