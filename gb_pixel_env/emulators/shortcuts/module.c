/* Two shortcuts through PyBoy. With them, it saves the same states as without, byte for byte.
 *
 * PyBoy's parts call each other through tables of methods. Those of one PyBoy get tables of ours,
 * so any other in the process is left as it is.
 */

#include "drawing.h"
#include "sleep.h"

static ProcessorMethods pyboys_processor, our_processor;
static ScreenMethods pyboys_screen, our_screen;

static int tick_processor(Processor *processor, int64_t cycles) {
    return pyboys_processor.tick(processor, processor->halted ? sleep_longer(processor, cycles) : cycles);
}

static uint8_t tick_screen(Screen *screen, uint64_t now) {
    int draws_next = screen->next_mode == BLANK && !screen->transition && !screen->reset;
    if (screen->undrawn || !draws_next || !screen->control->on || !can_draw(screen)) {
        return pyboys_screen.tick(screen, now);
    }
    screen->undrawn = 1;
    uint8_t interrupts = pyboys_screen.tick(screen, now);
    screen->undrawn = 0;
    if (screen->next_mode != BLANK) draw_line(screen); /* the event was due */
    return interrupts;
}

static int is(void *part, const char *name, Py_ssize_t size) {
    PyTypeObject *type = Py_TYPE((PyObject *)part);
    return !strcmp(type->tp_name, name) && type->tp_basicsize == size;
}

static PyObject *attach(PyObject *module, PyObject *object) {
    Processor *processor = (Processor *)object;
    if (!is(processor, "pyboy.core.cpu.CPU", sizeof(Processor))) Py_RETURN_FALSE;
    Screen *screen = processor->board->screen;
    if (!is(screen, "pyboy.core.lcd.LCD", sizeof(Screen))) Py_RETURN_FALSE;
    if (!is(screen->renderer, "pyboy.core.lcd.Renderer", sizeof(Renderer))) Py_RETURN_FALSE;
    if (!pyboys_screen.tick) {
        our_processor = pyboys_processor = *processor->methods;
        our_screen = pyboys_screen = *screen->methods;
        our_processor.tick = tick_processor;
        our_screen.tick = tick_screen;
    }
    processor->methods = &our_processor;
    screen->methods = &our_screen;
    Py_RETURN_TRUE;
}

static PyMethodDef functions[] = {{"attach", attach, METH_O}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "pyboy_shortcuts", .m_methods = functions};

PyMODINIT_FUNC PyInit_pyboy_shortcuts(void) { return PyModuleDef_Init(&definition); }
