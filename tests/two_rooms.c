/* Two rooms, whose cells run from -4 to 3 both ways. The only door is in the top wall of the
   first, at x = -3. It opens for A, and takes two decisions to do so. */
#define AT(address) (*(volatile unsigned char *)(address))
#define PAD AT(0xFF00)
#define PENDING AT(0xFF0F)
#define ENABLED AT(0xFFFF)
#define SHADES AT(0xFF47)
#define ROOM AT(0xC000)
#define FACING AT(0xC001)
#define X (*(volatile int *)0xC002)
#define Y (*(volatile int *)0xC004)

void main(void) {
    unsigned char held = 0, opening = 0, now, pressed;
    ROOM = 0;
    X = 0;
    Y = 0;
    ENABLED = 1;
    FACING = 1;
    for (;;) {
        PENDING = 0;
        __asm__("halt\n nop"); /* until the next frame */
        PAD = 0x20;
        now = ~PAD & 15;
        PAD = 0x10;
        now |= (~PAD & 1) << 4;
        pressed = now & ~held;
        held = now;
        SHADES = X + Y;
        if (opening) {
            if (!--opening) { ROOM = 1; X = 2; Y = 3; }
            continue;
        }
        if (pressed & 4) { FACING = 0; if (Y != -4) Y--; }
        if (pressed & 8) { FACING = 1; if (Y != 3) Y++; }
        if (pressed & 2) { FACING = 2; if (X != -4) X--; }
        if (pressed & 1) { FACING = 3; if (X != 3) X++; }
        if (pressed & 16 && !ROOM && X == -3 && Y == -4 && !FACING) opening = 36;
    }
}
