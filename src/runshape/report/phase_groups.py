"""What a reader can select of a run: a phase, or a stage. Each looks the same in every section."""

import colorsys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from runshape.base.colours import phase_colour
from runshape.base.wording import printable, shortened
from runshape.phases.result import Phase, Staged

_HOVER_CHARACTERS = 70
_LIGHTNESS_STEPS = (0, 0.17, -0.11, 0.09, 0.25, -0.05)


@dataclass(frozen=True)
class Group:
    key: str
    """A phase's number, or a stage's after an "s"."""
    noun: str
    name: str
    label: str
    colour: str
    share: float
    phases: tuple[int, ...]

    def mean(self, of_phases: ArrayLike, phases: Sequence[Phase]) -> NDArray[np.float64]:
        """From a value, or a row, for each of the run's phases."""
        shares = np.array([phases[each].share for each in self.phases])
        return np.asarray(shares @ np.asarray(of_phases)[list(self.phases)] / (shares.sum() or 1))


class PhaseGroups:
    def __init__(self, run: Staged) -> None:
        self.stages = [
            Group(
                f"s{place}",
                "stage",
                each.name,
                _stage_label(each.name),
                phase_colour(place),
                each.share,
                each.phases,
            )
            for place, each in enumerate(run._shown_stages)
        ]
        colours = {
            phase: _shade(stage.colour, place)
            for stage in self.stages
            for place, phase in enumerate(stage.phases)
        }
        self.phases = [
            _of_phase(each, colours.get(each.phase, phase_colour(each.phase))) for each in run.phases
        ]
        self.top = self.stages if len(self.stages) > 1 else self.phases
        """The coarsest groups that divide the run."""

    def __iter__(self) -> Iterator[Group]:
        return iter((*self.stages, *self.phases))

    def legend(self) -> dict[str, dict[str, object]]:
        """What scripts need, by key."""
        return {
            each.key: {
                "noun": each.noun,
                "label": shortened(printable(each.label), _HOVER_CHARACTERS),
                "colour": each.colour,
                "phases": each.phases,
            }
            for each in self
        }


def _stage_label(name: str) -> str:
    return name if name.startswith("Stage ") else f"Stage {name}"


def _of_phase(phase: Phase, colour: str) -> Group:
    name = phase._shown_name
    label = f"Phase {phase.phase}: {name}" if name else f"Phase {phase.phase}"
    return Group(str(phase.phase), "phase", name, label, colour, phase.share, (phase.phase,))


def _shade(colour: str, place: int) -> str:
    """A stage's phases have its hue."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*(each / 255 for each in bytes.fromhex(colour[1:])))
    channels = colorsys.hls_to_rgb(
        hue, min(lightness + _LIGHTNESS_STEPS[place % len(_LIGHTNESS_STEPS)], 0.85), saturation
    )
    return "#" + bytes(round(255 * each) for each in channels).hex()
