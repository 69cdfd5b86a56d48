; Start-up code, and the two routines that touch video memory.
; Each game's frames.s supplies the vblank handler and sleep().
        .module crt0
        .globl  _main, _frame_count, _frame_done
        .globl  s__INITIALIZER, l__INITIALIZER, s__INITIALIZED

        .area   _HEADER (ABS)
        .org    0x40
        jp      vblank
        .org    0x100
        nop
        jp      start

        .org    0x150
start:  di
        ld      sp, #0xE000
        ld      hl, #0xC000
1$:     xor     a
        ld      (hl+), a
        ld      a, h
        cp      #0xE0
        jr      nz, 1$
        ld      hl, #s__INITIALIZER
        ld      de, #s__INITIALIZED
        ld      bc, #l__INITIALIZER
        call    copy
        ld      hl, #dma
        ld      de, #0xFF80
        ld      bc, #dma_end - dma
        call    copy
        jp      _main

copy:   ld      a, b
        or      c
        ret     z
        ld      a, (hl+)
        ld      (de), a
        inc     de
        dec     bc
        jr      copy

; Runs from high RAM, the only memory that the CPU can read during the transfer.
dma:    ld      a, #0xC0
        ldh     (0x46), a
        ld      a, #40
1$:     dec     a
        jr      nz, 1$
        ret
dma_end:

; The order of these areas is the order in the ROM and in RAM.
        .area   _HOME
        .area   _CODE
        .area   _INITIALIZER
        .area   _GSINIT
        .area   _GSFINAL
        .area   _DATA
        .area   _INITIALIZED

        .area   _CODE
        .include "frames.s"

; void vram_put(u8 *to [DE], u8 value [A]): waits until the LCD lets go of video memory.
_vram_put::
        ld      b, a
1$:     ldh     a, (0x41)
        and     #2
        jr      nz, 1$
        ld      a, b
        ld      (de), a
        ret

; void vram_tile(u8 *to [DE], const u8 *from [BC]): copies one 16-byte tile.
_vram_tile::
        ld      h, b
        ld      l, c
        ld      c, #8
1$:     ldh     a, (0x41)
        and     #2
        jr      nz, 1$
        ld      a, (hl+)
        ld      (de), a
        inc     e
        ld      a, (hl+)
        ld      (de), a
        inc     de
        dec     c
        jr      nz, 1$
        ret
