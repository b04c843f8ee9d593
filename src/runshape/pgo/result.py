"""What `pgo` built, and what that gained."""

from dataclasses import dataclass

from runshape.base.notebook import Shown
from runshape.base.summary import Summary
from runshape.base.wording import command_text, duration_text, listed, plural


@dataclass(frozen=True)
class PgoBuild(Shown):
    """The speed-up is measured, by the clock. `low` and `high` are its 95% bounds."""

    profile: str
    binary: str
    """The build with the profile, after BOLT if that was asked for."""
    plain_binary: str
    speedup: float
    low: float
    high: float
    compiler: str
    flags: str
    """For the place of {flags} in the build command."""
    variables: dict[str, str]
    """Which that build needs in its environment."""
    bolt_command: str | None
    evidence: str
    """"bursts" or "timer samples"."""
    timed_command: tuple[str, ...]
    is_training_timed: bool
    """If so, other inputs may gain less."""
    plain_seconds: tuple[float, ...]
    seconds: tuple[float, ...]
    """Of each turn."""
    compared: tuple[str, ...]
    """What was found the same in both builds."""
    warnings: tuple[str, ...]

    def summary(self) -> Summary:
        bounds = f"{self.speedup:.3f} times as fast, with 95% bounds of {self.low:.3f} and {self.high:.3f}"
        if self.low > 1:
            verdict = f"With its profile, the program is {bounds}."
        else:
            verdict = f"{'It is slower' if self.high < 1 else 'No speed-up is shown'}: it is {bounds}."
        steps = {
            "Build with": self.flags,
            "And set": " ".join(f"{name}={value}" for name, value in self.variables.items()),
            "Then run": self.bolt_command or "",
        }
        return Summary([verdict, "", self._facts() | {name: step for name, step in steps.items() if step}])

    def _facts(self) -> dict[str, str]:
        usual = duration_text(1e9 * sorted(self.plain_seconds)[len(self.plain_seconds) // 2])
        timed = "the training command" if self.is_training_timed else command_text(self.timed_command)
        turns = plural(len(self.seconds), "shuffled turn")
        facts = {
            "Measured": f"{timed}, in {turns}; {usual} without the profile",
            "Unchanged": listed(list(self.compared)),
            "Binary": self.binary,
            "Profile": f"{self.profile}, for {self.compiler}, from {self.evidence}",
        }
        return {name: fact for name, fact in facts.items() if fact}
