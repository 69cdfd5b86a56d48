/* From the title, through the levels, to one of the two endings. */
#include "skerry.h"

#define LIVES 3

static void run_figures(void) {
    begin_sprites();
    draw_player();
    run_foes();
    end_sprites();
}

static void open_scene(u8 number, u8 new_mode) {
    scene = number;
    mode = new_mode;
    load_scene();
    run_figures();
}

static void show_until_start(void) {
    fade_in();
    do next_frame();
    while (!(pressed & KEY_START));
    chirp(0x15, 0xC0);
    fade_out();
}

static void tumble(void) {
    u8 frame;
    chirp(0x4D, 0xC0);
    for (frame = 0; frame != 36; frame++) {
        next_frame();
        if (frame > 12 && player_y < 144) player_y += 4;
        run_figures();
    }
}

/* Leaves mode at HURT or LEAVING. */
static void play(u8 level) {
    open_scene(level, ARRIVING);
    fade_in();
    mode = PLAYING;
    while (mode == PLAYING) {
        next_frame();
        move_player();
        follow_player();
        run_figures();
    }
    if (mode == HURT) {
        lives--;
        tumble();
    } else {
        chirp(0x37, 0x60);
        wait(12);
    }
    fade_out();
}

void main(void) {
    u8 level;
    scene = SCENE_TITLE;
    start_hardware();
    for (;;) {
        open_scene(SCENE_TITLE, TITLE);
        for (level = 0; level != TITLE_WIDTH; level++) {
            put_letter(10 - TITLE_WIDTH / 2 + level, 4, TILE_TITLE + level);
            put_letter(10 - TITLE_WIDTH / 2 + level, 5, TILE_TITLE + TITLE_WIDTH + level);
        }
        show_until_start();
        /* Chance counts from here, since emulators differ in how long they take to boot. */
        generator = 0x5EAB12D5;
        frame_count = fish = 0;
        lives = LIVES;
        for (level = SCENE_STRAND; lives && level != SCENE_HOME;) {
            play(level);
            if (mode == LEAVING) level++;
        }
        if (lives) open_scene(SCENE_HOME, FINISHED);
        else open_scene(SCENE_OVER, GAME_OVER);
        put_letter(12, 7, TILE_ZERO + fish / 10);
        put_letter(13, 7, TILE_ZERO + fish % 10);
        show_until_start();
    }
}
