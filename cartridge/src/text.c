/* The text box, menus and questions. The box lives on the window layer. */
#include "thicket.h"

const u8 *spoken_name;

void put(u8 column, u8 row, u8 tile) {
    if (row < 12) {
        put_background(column, row, tile);
        return;
    }
    row -= 12;
    text_box[row][column] = tile;
    vram_put((u8 *)0x9C00 + (u8)(row << 5) + column, tile);
}

void print(u8 column, u8 row, const u8 *text) {
    while (*text) put(column++, row, *text++);
}

/* Two digits, right-aligned. */
void print_number(u8 column, u8 row, u8 number) {
    u8 tens = 0;
    for (; number >= 10; number -= 10) tens++;
    put(column, row, tens ? TILE_ZERO + tens : TILE_SPACE);
    put(column + 1, row, TILE_ZERO + number);
}

static void draw_frame_row(u8 column, u8 row, u8 width, const u8 *tiles) {
    put(column++, row, tiles[0]);
    for (width -= 2; width; width--) put(column++, row, tiles[1]);
    put(column, row, tiles[2]);
}

void draw_frame(u8 column, u8 row, u8 width, u8 height) {
    static const u8 top[3] = {TILE_TOP_LEFT, TILE_ACROSS, TILE_TOP_RIGHT};
    static const u8 middle[3] = {TILE_SIDE, TILE_SPACE, TILE_SIDE};
    static const u8 bottom[3] = {TILE_BOTTOM_LEFT, TILE_ACROSS, TILE_BOTTOM_RIGHT};
    draw_frame_row(column, row++, width, top);
    for (height -= 2; height; height--) draw_frame_row(column, row++, width, middle);
    draw_frame_row(column, row, width, bottom);
}

static void clear_line(u8 row) {
    u8 column;
    for (column = 1; column != 19; column++) put(column, row, TILE_SPACE);
}

void open_box(void) {
    draw_frame(0, 12, 20, 6);
    window_y = 96;
    text_open = 1;
    if (animating) draw_people();
}

void close_box(void) {
    window_y = 144;
    text_open = 0;
    clear_line(14);
    clear_line(16);
    if (animating) draw_people();
}

static void wait_for_reader(void) {
    u8 waited = 0;
    do {
        if (!(waited & 15)) put(18, 16, (waited & 16) ? TILE_SPACE : TILE_MORE);
        waited++;
        next_frame();
    } while (!(pressed & (KEY_A | KEY_B)));
    put(18, 16, TILE_SPACE);
    beep(0x90);
}

static void move_line_up(u8 row) {
    u8 column;
    for (column = 1; column != 19; column++) put(column, row - 1, text_box[row - 12][column]);
    clear_line(row);
}

static u8 write_letter(u8 column, u8 row, u8 tile) {
    put(column, row, tile);
    next_frame();
    if (!(keys & (KEY_A | KEY_B))) next_frame();
    return column + 1;
}

/* Draws the text letter by letter, and returns with its last page showing. */
void write(const u8 *text) {
    u8 column = 1, row = 14, code;
    const u8 *name;
    open_box();
    while ((code = *text++) != TEXT_END) {
        if (code > TEXT_NAME) {
            column = write_letter(column, row, code);
            continue;
        }
        if (code == TEXT_NAME) {
            for (name = spoken_name; *name; name++) column = write_letter(column, row, *name);
            continue;
        }
        if (code != TEXT_LINE) wait_for_reader();
        column = 1;
        row = 16;
        if (code == TEXT_PAGE) {
            clear_line(14);
            clear_line(16);
            row = 14;
        } else if (code == TEXT_SCROLL) {
            clear_line(14);
            move_line_up(16);
            wait(4);
            move_line_up(15);
        }
    }
}

void say(const u8 *text) {
    write(text);
    wait_for_reader();
}

/* Runs a cursor over a grid of choices, six tiles apart across. Returns
   row * 2 + column, or CANCELLED for B. */
u8 choose(u8 kind, u8 column, u8 row, u8 rows, u8 columns, u8 row_gap) {
    u8 x, y;
    menu_row = menu_column = 0;
    menu = kind;
    for (;;) {
        x = menu_column ? column + 6 : column;
        y = row + menu_row * row_gap;
        put(x, y, TILE_CURSOR);
        do next_frame();
        while (!pressed);
        if (pressed & (KEY_A | KEY_B)) break;
        put(x, y, TILE_SPACE);
        if ((pressed & KEY_UP) && menu_row) menu_row--;
        if ((pressed & KEY_DOWN) && menu_row + 1 < rows) menu_row++;
        if (pressed & KEY_LEFT) menu_column = 0;
        if (pressed & KEY_RIGHT) menu_column = columns - 1;
    }
    menu = NO_MENU;
    beep(0xA0);
    return (pressed & KEY_A) ? menu_row * 2 + menu_column : CANCELLED;
}

/* Returns 1 for YES; B means NO. */
u8 ask(const u8 *text) {
    u8 answer;
    write(text);
    draw_frame(14, 7, 6, 5);
    print(16, 8, text_yes);
    print(16, 10, text_no);
    menu = MENU_QUESTION;
    draw_people();
    answer = choose(MENU_QUESTION, 15, 8, 2, 1, 2);
    draw_world();
    return answer == 0;
}
