import re
from pathlib import Path

from simulators import write_champsim, write_regions

_MASKS = (
    (r"[\d.]+ m?s\b", "N s"),
    (r'"(seconds|host|processor|digest|bin/champsim)": ("[^"]*"|[\d.e-]+)', r'"\1": _'),
    # Whether it fits on one line depends on the digest.
    (r'"simulator": \{[^}]*\}\s*\}', lambda whole: re.sub(r"\n *", "", whole[0].replace(",\n", ", \n"))),
    (r"(?<=\S) {2,}", "  "),
)


def test_champsim(transcript, golden, monkeypatch):
    write_regions(Path("regions"))
    write_champsim(Path("bin/champsim"))
    monkeypatch.setenv("FAULT", "crash")
    transcript.run_apart("simulate regions --champsim bin/champsim -o base -j 1", status=1)
    monkeypatch.delenv("FAULT")
    transcript.run_apart("simulate regions --champsim bin/champsim -o base --json")
    golden(transcript.text(), _MASKS)
