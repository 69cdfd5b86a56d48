; The vblank handler, and the wait for it.
        .globl  _scroll_x

vblank: push    af
        push    hl
        call    0xFF80
        ld      a, (_scroll_x)
        ldh     (0x43), a
        ld      hl, #_frame_count
        inc     (hl)
        ld      hl, #_frame_done
        ld      (hl), #1
        pop     hl
        pop     af
        reti

; Sleeps until the next vblank. It avoids EI; HALT, after which PyBoy now and then sleeps
; twice, so that a jump would lose a frame.
_sleep::
        ld      hl, #_frame_done
        ld      (hl), #0
1$:     halt
        nop
        bit     0, (hl)
        jr      z, 1$
        ret
