/* Buttons, and the chance that they stir. A game defines generator, keys and pressed. */

/* Marsaglia's 32-bit xorshift. */
u8 roll(void) {
    generator ^= generator << 13;
    generator ^= generator >> 17;
    generator ^= generator << 5;
    return (u8)(generator >> 16);
}

u8 roll_below(u8 limit) { return (u8)(((u16)roll() * limit) >> 8); }

static void read_keys(void) {
    u8 now;
    REG(0x00) = 0x20;
    now = REG(0x00);
    now = REG(0x00) & 15;
    REG(0x00) = 0x10;
    pressed = REG(0x00); /* the lines need a few reads to settle */
    pressed = REG(0x00);
    pressed = REG(0x00);
    now = ~(now | (u8)(REG(0x00) << 4));
    REG(0x00) = 0x30;
    pressed = now & ~keys;
    if (now != keys) { /* the player's timing is the only source of chance */
        generator += ((u16)now << 8) | frame_count;
        roll();
    }
    keys = now;
}
