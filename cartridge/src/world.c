/* Maps, scrolling and the player's steps. The player stays at cell (4, 4) of the screen. */
#include "thicket.h"

const Map *map;
const i8 step_x[4] = {0, 0, -1, 1}, step_y[4] = {-1, 1, 0, 0};
i8 walked_x, walked_y; /* pixels into the current step */
u8 next_x, next_y;     /* where that step ends */
u8 stride, hop;

static const u8 *rows[64]; /* multiplying is slow */
static u8 width, height, calm_steps;

static u8 cell_at(u8 x, u8 y) { return x < width && y < height ? rows[y][x] : map->outside; }

u8 cell_kind(u8 x, u8 y) { return cell_kinds[cell_at(x, y)]; }

static void draw_cell(u8 x, u8 y) {
    const u8 *tiles = cell_tiles + (u8)(cell_at(x, y) << 2);
    u8 *to = (u8 *)0x9800 + ((u16)(y & 15) << 6) + (u8)((x & 15) << 1);
    vram_put(to, tiles[0]);
    vram_put(to + 1, tiles[1]);
    vram_put(to + 32, tiles[2]);
    vram_put(to + 33, tiles[3]);
}

static void draw_row(u8 y) {
    u8 i;
    for (i = 0; i != 10; i++) draw_cell(player_x - 4 + i, y);
}

static void draw_column(u8 x) {
    u8 i;
    for (i = 0; i != 9; i++) draw_cell(x, player_y - 4 + i);
}

void draw_world(void) {
    u8 i;
    scroll_x = (player_x - 4) << 4;
    scroll_y = (player_y - 4) << 4;
    for (i = 0; i != 9; i++) draw_row(player_y - 4 + i);
    draw_people();
}

/* Brings the map back from black. */
void restore_world(void) {
    load_tiles(WORLD_TILES, world_tiles, WORLD_TILE_COUNT);
    animating = 1;
    calm_steps = 2;
    draw_world();
    fade_in();
}

/* The screen must be black. */
void enter_map(u8 id, u8 x, u8 y, u8 direction) {
    u8 i;
    const u8 *cells;
    map_id = id;
    map = &maps[id];
    width = map->width;
    height = map->height;
    for (i = 0, cells = map->cells; i != height; i++, cells += width) rows[i] = cells;
    next_x = player_x = x;
    next_y = player_y = y;
    facing = direction;
    place_people();
    restore_world();
}

void warp(u8 id, u8 x, u8 y, u8 direction) {
    map_id = id; /* the byte changes before the picture does */
    thud();
    wait(8);
    fade_out();
    wait(8);
    enter_map(id, x, y, direction);
}

static void world_frame(void) {
    move_people();
    next_frame();
}

static void slide(u8 direction, u8 hopped) {
    u8 frame;
    i8 dx = step_x[direction], dy = step_y[direction];
    next_x = player_x + dx;
    next_y = player_y + dy;
    if (dy) draw_row(dy < 0 ? player_y - 5 : player_y + 5);
    else draw_column(dx < 0 ? player_x - 5 : player_x + 6);
    for (frame = 1; frame != 17; frame++) {
        scroll_x += dx;
        scroll_y += dy;
        walked_x += dx;
        walked_y += dy;
        stride = frame > 3 && frame < 12;
        if (hopped) hop = (hopped == 1 ? frame : 16 - frame) >> 1;
        draw_people();
        world_frame();
    }
    walked_x = walked_y = 0;
    player_x = next_x;
    player_y = next_y;
}

/* One step, whatever is in the way. */
void walk(u8 direction) {
    facing = direction;
    slide(direction, 0);
}

static void finish_step(void) {
    u8 i;
    const Door *door = map->doors;
    for (i = map->door_count; i; i--, door++)
        if (door->x == player_x && door->y == player_y) {
            warp(door->map, door->to_x, door->to_y, door->facing);
            return;
        }
    if (map->on_step) map->on_step();
    if (watch_for_player()) return;
    if (calm_steps) calm_steps--;
    else if ((cell_kind(player_x, player_y) & GRASS) && roll() < map->encounter_rate) wild_battle();
}

static void try_step(u8 direction) {
    u8 x = player_x + step_x[direction], y = player_y + step_y[direction];
    u8 kind = cell_kind(x, y);
    if (facing != direction) {
        facing = direction;
        draw_people();
    }
    if ((kind & LEDGE) && direction == DOWN && person_at(x, y + 1) == NOBODY) {
        busy = 1;
        beep(0x40);
        slide(DOWN, 1);
        slide(DOWN, 2);
    } else if (!(kind & SOLID) && person_at(x, y) == NOBODY) {
        busy = 1;
        walk(direction);
    } else {
        return;
    }
    finish_step();
}

static void interact(void) {
    u8 i, x = player_x + step_x[facing], y = player_y + step_y[facing];
    const Sign *sign = map->signs;
    busy = 1;
    for (i = map->sign_count; i; i--, sign++)
        if (sign->x == x && sign->y == y) {
            say(sign->text);
            close_box();
            return;
        }
    if (cell_kind(x, y) & COUNTER) {
        x += step_x[facing];
        y += step_y[facing];
    }
    i = person_at(x, y);
    if (i != NOBODY) talk_to(i);
}

void explore(void) {
    for (;;) {
        busy = 0;
        world_frame();
        if (pressed & KEY_A) interact();
        while (keys & 15) { /* a held button chains steps with no pause between them */
            busy = 0;
            try_step((keys & KEY_UP) ? UP : (keys & KEY_DOWN) ? DOWN : (keys & KEY_LEFT) ? LEFT : RIGHT);
            if (!busy) break;
        }
    }
}
