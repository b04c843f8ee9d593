"""A phase's colour, which is the same wherever it is drawn."""

import colorsys

_FIRST_COLOURS = (
    *("#2f6fce", "#ee8a1f", "#1f9e7a", "#d6455d", "#8460c9", "#3db7dc"),
    *("#c4ab12", "#e07fbe", "#8d5b3a", "#78b33e", "#23487a", "#8a2f6b"),
    *("#7d8ba1", "#a83a12", "#0d6168", "#b49be8", "#5c6b17", "#f2a38c"),
)
_GOLDEN_TURN = 0.381966


def phase_colour(phase: int) -> str:
    """As "#rrggbb". Phases with neighbouring numbers get distant hues."""
    if phase < len(_FIRST_COLOURS):
        return _FIRST_COLOURS[phase]
    channels = colorsys.hls_to_rgb(phase * _GOLDEN_TURN % 1, (0.38, 0.5, 0.6)[phase % 3], 0.55)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
