"""How long the report of a long run takes to write, and to answer a click in Chromium.

The recording repeats the intervals of xz's. The peer is `runshape phases` on it.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import recorded
from long_run import RUNSHAPE, stretch
from measure import describe_machine, measure_in_turns

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import chromium, settled, visit

CLICKS = 7
TIMED_CLICK = """async (number) => {
    const lanes = document.querySelectorAll("#timeline .names [data-key]"), start = performance.now();
    lanes[number % lanes.length].click();
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""


def time_clicks(page_file: Path) -> None:
    """From a phase's selection to the next frame, with each section in view in turn."""
    with chromium() as browser, visit(browser, page_file) as seen:
        for section in seen.page.locator("section").all():
            times_ms = []
            for number in range(CLICKS):
                section.evaluate("section => section.scrollIntoView()")
                settled(seen.page)
                times_ms.append(seen.page.evaluate(TIMED_CLICK, number))
            name = section.get_attribute("id")
            print(f"{name:14} median {statistics.median(times_ms):4.0f} ms, at most {max(times_ms):4.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    recorded.add_arguments(parser)
    parser.add_argument("--intervals", type=int, default=25_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print(describe_machine())
    with tempfile.TemporaryDirectory(prefix="runshape-benchmark-") as temporary:
        long, page_file = Path(temporary, "long"), Path(temporary, "page.html")
        stretch(recorded.recordings(options.cache, ["xz"])["xz"], long, options.intervals)
        commands = {
            "phases": [*RUNSHAPE, "phases", long],
            "report": [*RUNSHAPE, "report", long, "-o", page_file],
        }
        peer, report = measure_in_turns(commands, options.repeats).values()
        ratio = report.wall_seconds / peer.wall_seconds
        print(f"report: {report.wall_seconds:.1f} s, or {ratio:.1f} times `phases`")
        time_clicks(page_file)


if __name__ == "__main__":
    main()
