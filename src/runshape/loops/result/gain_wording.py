"""What the models say of a loop, in words, for the terminal and the report alike."""

from pathlib import PurePath

from runshape.base.wording import bytes_text, count_text, duration_text, percent_text, plural
from runshape.loops.result.accelerator import Acceleration, BestDesign, Prediction
from runshape.loops.result.loops import Loop
from runshape.loops.result.measured import Measured, Stride

_MOST_STRIDES = 12
_LIMITS = {
    "memory ports": "memory ports limit it",
    "unrolling": "more unrolling would help",
    "pipelining": "pipelining would help",
    "area": "the budget of area limits it",
    "copies": "its iterations are independent, so more copies of it would help",
    "dependences": "its dependences limit it",
    "short loops": "its short inner loops limit it",
    "data transfer": "starting it and moving its data limit it",
    "untraced calls": "its calls of untraced code limit it",
}


def times_text(ratio: float) -> str:
    """As "0.98x", "2.4x" or "14x"."""
    if ratio >= 9.95:
        return f"{ratio:,.0f}x"
    return f"{ratio:.1f}x" if ratio >= 1.995 else f"{ratio:.2f}x"


def verdict_sentence(loop: Loop, gain: Acceleration) -> str:
    """Goes on from the loop's name."""
    return (
        f"is {percent_text(loop.time_share or 0)} of the run. On this accelerator it would be about "
        f"{times_text(gain.speedup)} as fast, or {times_text(gain.speedup_with_transfer)} with transfers, "
        f"and the program {times_text(gain.program_speedup)}; {_LIMITS.get(gain.limit, gain.limit)}."
    )


def prediction_text(prediction: Prediction) -> str:
    return f"{prediction.predicted_class} ({prediction.confidence:.0%})"


def gain_facts(loop: Loop) -> dict[str, list[str]]:
    """By how each was come by."""
    facts = {}
    if loop.measured:
        facts["measured"] = _measured_facts(loop.measured, loop.iterations or 0)
    if gain := loop.accelerator:
        alone, in_all = times_text(gain.speedup), times_text(gain.speedup_with_transfer)
        facts["modelled"] = [
            f"{_time_text(gain.cpu_ns)} on the CPU, {percent_text(loop.time_share or 0)} of the run",
            f"{_time_text(gain.accelerator_ns)} on the accelerator: {alone}, {gain.speedup_class}",
            f"{_time_text(gain.transfer_ns)} to start it and move its data: {in_all} in all",
            f"the program {times_text(gain.program_speedup)}; {_LIMITS.get(gain.limit, gain.limit)}",
        ]
        if gain.best_design:
            facts["design"] = _design_facts(gain.best_design)
    if prediction := loop.prediction:
        chances = ", ".join(f"{name} {chance:.0%}" for name, chance in prediction.probabilities.items())
        source = ", from the source alone" if prediction.is_static else ""
        facts["predicted"] = [f"{prediction.predicted_class}{source}: {chances}"]
        facts["rule"] = list(prediction.rules)
    return facts


def _design_facts(best: BestDesign) -> list[str]:
    facts = [
        f"an area of {best.area:,.0f} adders, modelled from assumed areas; "
        f"{best.memory_area:,.0f} of it for {plural(best.partitions, 'bank')} of each array"
    ]
    if not best.fits:
        facts.append("this is over the budget: no smaller design has a unit for each operation")
    for each in best.loops:
        copies = [f"{each.copies} copies"] if each.copies > 1 else []
        unroll = [f"unroll {each.unroll}"] if each.unroll > 1 else []
        facts.append(f"{PurePath(each.file).name}:{each.line}: {', '.join([*copies, *unroll])}")
    return facts


def _measured_facts(measured: Measured, iterations: int) -> list[str]:
    counts = sorted(measured.instructions.items(), key=lambda each: -each[1])
    mix = ", ".join(f"{count_text(count)} {name.replace('_', ' ')}" for name, count in counts if count)
    facts = [
        f"{plural(iterations, 'iteration')} in {plural(measured.entries, 'entry', 'entries')}; "
        f"{bytes_text(measured.bytes_in)} in and {bytes_text(measured.bytes_out)} out",
        f"instructions: {mix or 'none'}",
    ]
    strides = list(dict.fromkeys(map(_stride_text, measured.strides)))
    if strides:
        more = ", …" if len(strides) > _MOST_STRIDES else ""
        facts.append(f"strides: {', '.join(strides[:_MOST_STRIDES])}{more}")
    return facts


def _stride_text(stride: Stride) -> str:
    if stride.stride_bytes is None:
        return f"`{stride.variable}` irregular"
    step = f"{stride.stride_bytes:+,} B" if stride.stride_bytes else "fixed"
    return f"`{stride.variable}` {step}"


def _time_text(time_ns: float) -> str:
    return duration_text(time_ns).replace("us", "µs")
