"""Which actions a policy has, and how each is played on the console."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from gb_pixel_env.errors import BadInput, chance, one_of, ordered, whole_number
from gb_pixel_env.observation import BUTTONS, CONSOLE_BUTTONS, B

NONE = "none"
MOST_ACTIONS, MOST_FRAMES = 36, 600  # a run record has one base-36 digit for each action
FRAMES_A_SECOND = 59.7275
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
OPPOSITE = {"up": "down", "down": "up", "left": "right", "right": "left"}


def chord(text: str) -> str:
    """Check an action, and spell it in the usual way: ``A & Right`` gives ``right&a``."""
    names = [part.strip().lower() for part in text.split("&")]
    if names == [NONE]:
        return NONE
    held = {one_of("button", name, CONSOLE_BUTTONS) for name in names}
    if any(OPPOSITE.get(button) in held for button in held):
        raise BadInput(f"No pad can press {text!r}, since its directions are opposite. Keep one.")
    return "&".join(button for button in CONSOLE_BUTTONS if button in held)


@dataclass(frozen=True)
class Controls:
    """A game's actions and their timing. The defaults are the six buttons, at 8 and 16 frames.

    Attributes:
        actions: For each action, a button, buttons joined by ``&``, or ``"none"``.
        hold: The frames for which an action's buttons are down.
        release: The frames after that with none down. At 0, a button that consecutive actions
            share stays down.
        sticky: The chance that the console gets the previous action again instead.
        blend: How many of a decision's last frames are averaged into its picture, so that
            something that blinks is seen. At most ``hold + release``.
    """

    actions: tuple[str, ...] = BUTTONS
    hold: int = 8
    release: int = 16
    sticky: float = 0.0
    blend: int = 1

    def __post_init__(self) -> None:
        given: Any = self.actions
        ordered("actions", given)
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise BadInput(f'actions must be a list, such as ["left", "right&a"], not {given!r}.')
        actions = tuple(chord(str(action)) for action in given)
        if not 1 <= len(actions) <= MOST_ACTIONS:
            raise BadInput(f"There are {len(actions)} actions. Give from 1 to {MOST_ACTIONS}.")
        if twice := [action for action in actions if actions.count(action) > 1]:
            raise BadInput(f"The action {twice[0]!r} is listed twice. Keep one.")
        checked = {
            "actions": actions,
            "hold": whole_number("hold", self.hold, least=1, most=MOST_FRAMES),
            "release": whole_number("release", self.release, least=0, most=MOST_FRAMES),
            "sticky": chance("sticky", self.sticky),
        }
        vars(self).update(checked)
        vars(self)["blend"] = whole_number("blend", self.blend, least=1, most=2 * MOST_FRAMES)
        if self.blend > self.frames:
            raise BadInput(
                f"blend is {self.blend}, but a decision has only {self.frames} frames. "
                "Give no more than hold + release."
            )

    @classmethod
    def stored_in(cls, header: Mapping[str, Any]) -> Controls:
        """Read the controls in a file's header or a run's record. None there means the defaults."""
        return cls(**header.get("controls") or {})

    def content(self) -> dict[str, Any]:
        """The controls as plain data, leaving out a ``blend`` of 1."""
        content = {**vars(self), "actions": list(self.actions)}
        return {key: value for key, value in content.items() if (key, value) != ("blend", 1)}

    def header(self) -> dict[str, Any]:
        """What a file's header needs, which is nothing for the defaults."""
        return {} if self == Controls() else {"controls": self.content()}

    def replace(self, **changes: Any) -> Controls:
        """A copy with those changes, leaving out any that is None."""
        return dataclasses.replace(
            self, **{key: value for key, value in changes.items() if value is not None}
        )

    def without(self, actions: Collection[str]) -> Controls:
        return self.replace(actions=[name for name in self.actions if name not in actions])

    @property
    def frames(self) -> int:
        """How many frames one decision lasts."""
        return self.hold + self.release

    def nearest(self, *chords: str | None) -> int | None:
        """The action with most of a chord's buttons and no others, for the first that has one."""
        actions = [name.split("&") for name in self.actions]
        for held in (set((pressed or NONE).split("&")) for pressed in chords):
            if fitting := [i for i, buttons in enumerate(actions) if held.issuperset(buttons)]:
                return max(fitting, key=lambda i: len(actions[i]))
        return None

    def fits(self, other: Controls, *, actions: bool = True) -> bool:
        """Whether the timing and blend are the same, and unless that is waived, the actions too."""
        alike = (self.hold, self.release, self.blend) == (other.hold, other.release, other.blend)
        return alike and (not actions or self.actions == other.actions)

    def require(self, met: Controls | None, weights: object, *, actions: bool = True) -> None:
        """Raise unless weights trained under these controls can play under ``met``.

        Stickiness may differ.
        """
        if met is None or self.fits(met, actions=actions):
            return
        raise BadInput(
            f"{weights} was trained with {self}, and this game has {met}. "
            "Play with the controls that it was trained with, or train it again."
        )

    def six_buttons(self, user: str) -> list[int]:
        """The action for each of up, down, left, right, A and B. ``none`` can stand in for B."""
        names = [*BUTTONS[:B], "b" if "b" in self.actions or NONE not in self.actions else NONE]
        if missing := [name for name in names if name not in self.actions]:
            raise BadInput(
                f"{user} presses the directions, A and B, and this game's actions lack "
                f"{', '.join(missing)}. Add those to 'actions', or use another driver."
            )
        return list(map(self.actions.index, names))

    def as_button(self, action: int) -> int:
        """The one of the six that an action is most like: its direction, or else A, or else B."""
        held = self.actions[action].split("&")
        return next((i for i, button in enumerate(BUTTONS) if button in held), B)

    def __str__(self) -> str:
        timing = f"hold {self.hold} and release {self.release}"
        blend = f", with blend {self.blend}" if self.blend > 1 else ""
        return f"the actions {', '.join(self.actions)} at {timing}{blend}"


def action_space(controls: Controls) -> gym.spaces.Discrete[Any]:
    """A ``Discrete`` that carries the controls, so that a saved Stable-Baselines3 model does."""
    space: Any = gym.spaces.Discrete(len(controls.actions))
    space.controls = controls.content()
    return space  # type: ignore[no-any-return]


def controls_of(env: gym.Env[Any, Any]) -> Controls | None:
    """The environment's controls, or None if it is not one of ours."""
    found = getattr(env.unwrapped, "controls", None)
    return found if isinstance(found, Controls) else None
