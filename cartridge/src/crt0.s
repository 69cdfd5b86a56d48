; Start-up code, the vblank handler and the two routines that touch video memory.
        .module crt0
        .globl  _main, _frame_count, _frame_done
        .globl  _scroll_x, _scroll_y, _window_y, _palette, _sprite_palette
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
vblank: push    af
        push    hl
        call    0xFF80
        ld      a, (_scroll_y)
        ldh     (0x42), a
        ld      a, (_scroll_x)
        ldh     (0x43), a
        ld      a, (_palette)
        ldh     (0x47), a
        ld      a, (_sprite_palette)
        ldh     (0x48), a
        ld      a, (_window_y)
        ldh     (0x4A), a
        ld      hl, #_frame_count
        inc     (hl)
        ld      hl, #_frame_done
        ld      (hl), #1
        pop     hl
        pop     af
        reti

; Sleeps until the next vblank. EI takes effect one instruction late, so the
; interrupt cannot slip in between the test and the HALT.
_sleep::
        ld      hl, #_frame_done
        di
        ld      (hl), #0
        ei
        halt
        nop
        ret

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
