"""Playing an emulator's sound."""

from __future__ import annotations

import numpy as np

from gb_pixel_env.common.quiet import STDERR, silenced
from gb_pixel_env.demos.sdl import sdl2
from gb_pixel_env.emulators.interface import Audible

_SAMPLE_BYTES, _DEVICE_SAMPLES = 4, 1024
_AHEAD, _MOST_AHEAD = 0.05, 0.2  # seconds of sound that wait to be played
_SETTLING = 0.2  # of the way to each frame's mean. PyBoy's samples are all above 0


class Speaker:
    """The default sound device, fed a frame at a time.

    Attributes:
        problem: A sentence, if there is no device. It then plays nothing.
    """

    def __init__(self, emulator: Audible, rate: float) -> None:
        self._emulator, self._rate, self._level = emulator, round(rate), 0.0
        wanted = sdl2.SDL_AudioSpec(self._rate, sdl2.AUDIO_S16SYS, 2, _DEVICE_SAMPLES)
        with silenced(STDERR):  # ALSA prints a dozen lines about a card that is not there
            self._started = not sdl2.SDL_InitSubSystem(sdl2.SDL_INIT_AUDIO)
            self._device = self._started and sdl2.SDL_OpenAudioDevice(None, 0, wanted, None, 0)
        self.problem = None if self._device else "There is no sound device, so the game is silent."
        if self._device:
            sdl2.SDL_PauseAudioDevice(self._device, 0)

    def play_frame(self) -> None:
        """Queue the sound of the frame that has just run, unless that would make it lag."""
        samples = self._emulator.samples()
        if not (self._device and len(samples)):
            return
        queued = sdl2.SDL_GetQueuedAudioSize(self._device) / _SAMPLE_BYTES / self._rate
        self._level += _SETTLING * (float(samples.mean()) - self._level)
        if queued < _MOST_AHEAD:
            silence = bytes(_SAMPLE_BYTES * int(_AHEAD * self._rate) * (not queued))
            sound = np.clip(samples - self._level, -32768, 32767).astype(np.int16).tobytes()
            sdl2.SDL_QueueAudio(self._device, silence + sound, len(silence) + len(sound))

    def close(self) -> None:
        if self._device:
            sdl2.SDL_CloseAudioDevice(self._device)
        if self._started:
            sdl2.SDL_QuitSubSystem(sdl2.SDL_INIT_AUDIO)
