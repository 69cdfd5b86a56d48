/* The title screen and the scripts that the maps name. */
#include "thicket.h"

static void receive(u8 flag, const u8 *text) {
    story |= flag;
    beep(0xD8);
    say(text);
}

void black_out(void) {
    blackouts++;
    health = max_health;
    wait(30);
    enter_map(rest_map, 3, 4, DOWN);
}

void script_mentor(void) {
    if (!(story & HAS_TUFT)) {
        if (ask(text_mentor_offer)) {
            receive(HAS_TUFT, text_got_tuft);
            say(text_mentor_errand);
        } else {
            say(text_mentor_refused);
        }
    } else if (!(story & HAS_OIL)) {
        say(text_mentor_reminder);
    } else if (!(story & HAS_LAMP)) {
        say(text_mentor_thanks);
        receive(HAS_LAMP, text_got_lamp);
        say(text_mentor_advice);
    } else {
        say(text_mentor_advice);
    }
}

void script_rival(void) {
    health = max_health;
    say(text_rival_after);
}

void script_clerk(void) {
    if ((story & HAS_TUFT) && !(story & HAS_OIL)) {
        say(text_clerk_order);
        receive(HAS_OIL, text_got_oil);
    } else {
        say(text_clerk_sold_out);
    }
    say(text_farewell);
}

void script_healer(void) {
    if (ask(text_healer_offer)) {
        flash(2);
        health = max_health;
        rest_map = MAP_CLINIC;
        beep(0xD0);
        say(text_healer_done);
    }
    say(text_farewell);
}

void script_gatekeeper(void) {
    if (ask(text_gatekeeper_offer)) {
        close_box();
        warp(MAP_TOWN, 13, 3, DOWN);
    } else {
        say(text_gatekeeper_refused);
    }
}

void script_village_edge(void) {
    if (player_y != 1 || (story & HAS_TUFT)) return;
    say(text_not_alone);
    close_box();
    walk(DOWN);
}

void script_ending(void) {
    if (player_y > 5 || (story & SAW_ENDING)) return;
    flash(3);
    receive(SAW_ENDING, text_ending);
    close_box();
}

static void show_title(void) {
    fill(0, 0, 20, 18, TILE_SPACE);
    draw_picture(1, creatures[CREATURE_HOOTLE].picture);
    draw_picture(0, picture_tuft);
    print(2, 2, text_title);
    fill(2, 3, 7, 1, TILE_ACROSS);
    open_box();
    print(5, 14, text_press_start);
    fade_in();
    do next_frame();
    while (!(pressed & (KEY_START | KEY_A)));
    beep(0xD8);
    fade_out();
    close_box();
}

void main(void) {
    busy = 1;
    start_hardware();
    load_tiles(FONT_TILES, font_tiles, FONT_TILE_COUNT);
    load_tiles(SPRITE_TILES, sprite_tiles, SPRITE_TILE_COUNT);
    show_title();
    set_level(5);
    rest_map = MAP_HOME;
    enter_map(MAP_LOFT, 1, 5, DOWN);
    explore();
}
