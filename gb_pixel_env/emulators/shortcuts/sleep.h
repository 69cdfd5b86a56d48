/* Passing over the lines of the screen through which the processor sleeps.
 *
 * Many games halt for most of each frame. PyBoy still takes its screen through every mode of every
 * line, which can be half of its time. Nothing runs that could see those modes, so the start of
 * one line is stretched to just before the next thing that can happen.
 */

#include "drawing.h"

enum { LINE_CYCLES = 456, INTERRUPTS_ON_EACH_LINE = 0x28, ALL_INTERRUPTS = 0x1F, TIMER_ON = 4 };

/* Whether an ordinary line has begun, and `cycles` would take it to its transfer. */
static int begins_a_line(const Processor *processor, const Screen *screen, int64_t cycles) {
    return screen->status->mode == SEARCH && screen->next_mode == TRANSFER && !screen->transition
        && screen->control->on && !screen->first_frame && !screen->reset && screen->double_speed <= 1
        && screen->ticked_at == (uint64_t)processor->cycles
        && cycles == (int64_t)((screen->next_event - screen->clock) << screen->double_speed);
}

/* Whether it may soon wake, or something else needs PyBoy's small steps. */
static int is_restless(const Processor *processor) {
    const Board *board = processor->board;
    return processor->interrupt_queued || processor->raised & processor->enabled & ALL_INTERRUPTS
        || board->screen->status->value & INTERRUPTS_ON_EACH_LINE
        || board->serial->sending || board->timer->reloading || board->copying_sprites
        || ((PyObject *)board->video_copy != Py_None && board->video_copy->active);
}

/* No more than the cycles until the timer overflows or the frame ends. */
static int64_t quiet_cycles(const Board *board) {
    const Timer *timer = board->timer;
    if (!(timer->control & TIMER_ON)) return board->screen->to_frame;
    int64_t counting = (int64_t)((0xFF - timer->count) << timer->shifts[timer->control & 3]);
    return Py_MIN(counting, board->screen->to_frame);
}

/* PyBoy itself must begin any line whose number it finds in a register. */
static int quiet_lines(const Screen *screen) {
    int last = ROWS - 1;
    if (screen->compared_line >= screen->line) last = Py_MIN(last, screen->compared_line - 1);
    if (screen->window_y > screen->line) last = Py_MIN(last, screen->window_y - 1);
    return last - screen->line;
}

/* Given the cycles that a halted processor is about to sleep, returns those that it now may. */
static int64_t sleep_longer(Processor *processor, int64_t cycles) {
    Screen *screen = processor->board->screen;
    if (!begins_a_line(processor, screen, cycles) || is_restless(processor)) return cycles;
    if (!screen->undrawn && !can_draw(screen)) return cycles;
    int64_t each = LINE_CYCLES << screen->double_speed;
    int64_t lines = Py_MIN(quiet_lines(screen), (quiet_cycles(processor->board) - cycles) / each - 1);
    const uint8_t registers[] = {
        screen->scroll_x, screen->scroll_y, screen->window_x, screen->window_y,
        (uint8_t)screen->control->unsigned_tiles,
    };
    for (; lines > 0; lines--) {
        if (!screen->undrawn) draw_line(screen);
        memcpy(screen->registers_by_line[screen->line++], registers, sizeof registers);
        screen->next_event += LINE_CYCLES;
        cycles += each;
    }
    return cycles;
}
