; The vblank handler, and the wait for it.
        .globl  _scroll_x, _scroll_y, _window_y, _palette, _sprite_palette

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
