/* What boxes.c, locked_door.c and dodge.c share. The screen is 10 by 9 cells of 16 pixels. Each
   picture is named by a character from ' ' to '_', so that a string can draw a row of cells. */
#define AT(address) (*(volatile unsigned char *)(address))
#define PAD AT(0xFF00)
#define PENDING AT(0xFF0F)
#define ENABLED AT(0xFFFF)
#define LCD AT(0xFF40)
#define LCD_STATUS AT(0xFF41)
#define SHADES AT(0xFF47)
#define FRAMES (*(volatile unsigned int *)0xC000) /* since power-on */
#define SEED (*(volatile unsigned int *)0xC002)   /* moves on every frame, stirred by the pad */
#define RANDOM AT(0xC003)                         /* its better half */
#define HELD AT(0xC004)
#define PRESSED AT(0xC005)
#define TILE(name) ((unsigned char)((name) - ' ') << 2)
enum { RIGHT = 1, LEFT = 2, UP = 4, DOWN = 8, A = 16, SELECT = 64, START = 128 };
enum { LIGHT = 1, DARK, BLACK };
typedef unsigned char byte;
typedef struct { byte name, shade, rows[8]; } Picture; /* drawn at twice that size */

/* Each game supplies these. Its pictures end with one that has no name. */
extern const Picture PICTURES[];
void play(void);
void place_sprites(void);

extern const Picture COMMON[];
void load(const Picture *picture);
void wipe(void);

void main(void) {
    byte *at;
    ENABLED = 1;
    PENDING = 0;
    __asm__("halt\n nop");
    LCD = 0;
    for (at = (byte *)0xC000; at != (byte *)0xC100; at++) *at = 0;
    for (at = (byte *)0xFE00; at != (byte *)0xFEA0; at++) *at = 0;
    load(COMMON);
    load(PICTURES);
    wipe();
    SHADES = AT(0xFF48) = 0xE4;
    LCD = 0x97;
    play();
}

const Picture COMMON[] = {
    {' ', 0, {0}},
    {'@', BLACK, {0x3C, 0x5A, 0x7E, 0x3C, 0xFF, 0x3C, 0x24, 0x66}}, /* the player */
    {'&', BLACK, {0x3C, 0x5A, 0x7E, 0xBC, 0x7E, 0x3D, 0x62, 0x03}}, /* in mid-stride */
    {'#', DARK, {0xFB, 0xFB, 0xFB, 0x00, 0xDF, 0xDF, 0xDF, 0x00}},  /* bricks */
    {'+', BLACK, {0x00, 0x6C, 0xFE, 0xFE, 0x7C, 0x38, 0x10, 0x00}}, /* a heart */
    {'A', BLACK, {0x00, 0x38, 0x44, 0x44, 0x7C, 0x44, 0x44, 0x00}},
    {'E', BLACK, {0x00, 0x7C, 0x40, 0x78, 0x40, 0x40, 0x7C, 0x00}},
    {'G', BLACK, {0x00, 0x3C, 0x40, 0x40, 0x4C, 0x44, 0x3C, 0x00}},
    {'M', BLACK, {0x00, 0x44, 0x6C, 0x54, 0x44, 0x44, 0x44, 0x00}},
    {'O', BLACK, {0x00, 0x38, 0x44, 0x44, 0x44, 0x44, 0x38, 0x00}},
    {'R', BLACK, {0x00, 0x78, 0x44, 0x44, 0x78, 0x48, 0x44, 0x00}},
    {'V', BLACK, {0x00, 0x44, 0x44, 0x44, 0x44, 0x28, 0x10, 0x00}},
    {0},
};
const byte DOUBLED[] = {0, 3, 12, 15, 48, 51, 60, 63, 192, 195, 204, 207, 240, 243, 252, 255};

/* A picture becomes four tiles: its left half, and then its right. */
void load(const Picture *picture) {
    byte line, dots, *at;
    for (; picture->name; picture++) {
        at = (byte *)0x8000 + (TILE(picture->name) << 4);
        for (line = 0; line != 32; line++) {
            dots = picture->rows[line >> 1 & 7];
            dots = DOUBLED[line < 16 ? dots >> 4 : dots & 15];
            *at++ = picture->shade & 1 ? dots : 0;
            *at++ = picture->shade & 2 ? dots : 0;
        }
    }
}

void next_frame(void) {
    byte now;
    PENDING = 0;
    __asm__("halt\n nop");
    place_sprites();
    FRAMES++;
    SEED = SEED * 25173 + 13849 + HELD;
    PAD = 0x20;
    now = ~PAD & 15;
    PAD = 0x10;
    now |= ~PAD << 4;
    PRESSED = now & ~HELD;
    HELD = now;
}

void wait(byte frames) {
    while (frames--) next_frame();
}

void wait_for(byte button) {
    do next_frame();
    while (!(PRESSED & button));
}

/* Video memory can be written only between the lines of the screen. */
void put_tile(byte *at, byte tile) {
    while (LCD & 0x80 && LCD_STATUS & 2) {}
    *at = tile;
}

void draw(byte x, byte y, byte name) {
    byte *at = (byte *)0x9800 + (y << 6) + (x << 1), tile = TILE(name);
    put_tile(at, tile);
    put_tile(at + 32, tile + 1);
    put_tile(at + 1, tile + 2);
    put_tile(at + 33, tile + 3);
}

void write(byte x, byte y, const char *names) {
    while (*names) draw(x++, y, *names++);
}

void wipe(void) {
    byte y;
    for (y = 0; y != 9; y++) write(0, y, "          ");
}

/* Turn the screen off and wipe it, so that a new one can be drawn unseen. */
void begin_screen(void) {
    next_frame();
    LCD = 0;
    wipe();
}

void show_screen(void) {
    LCD = 0x97;
    next_frame();
    SHADES = 0xE4;
}

/* In pixels. A blank picture hides the sprite. */
void sprite(byte number, byte x, byte y, byte name) {
    byte *at = (byte *)0xFE00 + (byte)(number << 3);
    at[0] = at[4] = y + 16;
    at[1] = x + 8;
    at[5] = x + 16;
    at[2] = TILE(name);
    at[6] = TILE(name) + 2;
}

void draw_hearts(byte hearts) {
    byte x;
    for (x = 0; x != 3; x++) draw(x, 0, x < hearts ? '+' : ' ');
}

void game_over(byte button) {
    begin_screen();
    write(3, 3, "GAME");
    write(3, 5, "OVER");
    show_screen();
    wait_for(button);
}
