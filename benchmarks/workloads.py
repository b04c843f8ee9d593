"""Real programs from Debian's packages, with seeded inputs on which each runs some billion instructions.

Every one is single-threaded and repeats exactly, except that glpsol reports its progress by the clock.
"""

import itertools
import math
import os
import random
import re
import struct
import subprocess
import wave
from pathlib import Path

ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0"}

PERL = r"""
open my $file, '<', 'text.txt'; my @lines = <$file>; my (%words, %pairs);
for (@lines) { $words{lc $_}++ for /\w+/g }
for (@lines) { my @w = split; $pairs{"$w[$_] $w[$_ + 1]"}++ for 0 .. $#w - 1 }
my @ranked = sort { $pairs{$b} <=> $pairs{$a} or $a cmp $b } keys %pairs;
s/(\w)(\w*)/\u$1$2/g for @lines[0 .. 8000];
print scalar(keys %words), " $ranked[0]\n";
"""
PYTHON = """
import collections, heapq, json, re
words = re.findall(r"\\w+", open("text.txt").read())
follows = collections.defaultdict(collections.Counter)
for first, second in zip(words, words[1:]):
    follows[first][second] += 1
graph = json.loads(json.dumps(follows))
for start in words[:1]:
    seen, queue = {}, [(0.0, start)]
    while queue:
        cost, word = heapq.heappop(queue)
        if word not in seen:
            seen[word] = cost
            for after, count in graph.get(word, {}).items():
                if after not in seen:
                    heapq.heappush(queue, (cost + 1 / count, after))
print(len(seen), sorted(words)[len(words) // 2])
"""
AWK = """
{ for (i = 1; i <= NF; i++) { seen[tolower($i)]++; pair[$i " " $(i + 1)]++ }; line[NR] = $0 }
END {
    n = asorti(pair, order)
    for (i = 1; i <= NR; i++) { gsub(/[aeiou]+/, "<&>", line[i]); size += length(line[i]) }
    for (i = 1; i <= 1500000; i++) total += sqrt(i) * sin(i)
    print n, size, total
}
"""
SQL = """
create table orders(id integer primary key, customer int, amount real, note text);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 135000)
insert into orders select i, i * 7919 % 20011, i * 31 % 1000 / 7.0, printf('%x', i * 2654435761) from n;
create index by_customer on orders(customer); create index by_note on orders(note);
select count(*), sum(total) from (select sum(amount) total from orders group by customer);
select count(*) from orders a join orders b on a.customer = b.id where a.note like '%a%';
update orders set note = upper(note) where id % 3 = 0;
select note from orders order by amount, note limit 1 offset 100000;
"""


def prepare(folder: Path, scale: float = 1) -> dict[str, list[str]]:
    """Write the inputs into `folder`. Run each command there, with ENVIRONMENT. `scale` shrinks them."""
    _write_text(folder / "text.txt", scale)
    _write_c(folder / "unit.c", scale)
    _write_sound(folder / "sound.wav", scale)
    _write_linear_program(folder / "plan.lp", scale)
    return commands(scale)


def commands(scale: float = 1) -> dict[str, list[str]]:
    def scaled(script: str) -> str:
        return re.sub(r"\b(8000|1500000|135000|100000)\b", lambda size: f"{int(size[0]) * scale:.0f}", script)

    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    return {
        "xz": ["xz", "-6", "-T1", "-c", "text.txt"],
        "perl": ["perl", "-e", scaled(PERL)],
        "sqlite3": ["sqlite3", ":memory:", scaled(SQL)],
        "python3": ["python3", "-S", "-c", PYTHON],
        "cc1": [cc1, "-quiet", "-O2", "-frandom-seed=1", "unit.c", "-o", "/dev/null"],
        "lame": ["lame", "--quiet", "-q", "2", "sound.wav", "-"],
        "gawk": ["gawk", scaled(AWK), "text.txt"],
        "zstd": ["zstd", "-19", "--single-thread", "--no-asyncio", "-c", "text.txt"],
        "brotli": ["brotli", "-q", "10", "-c", "text.txt"],
        "glpsol": ["glpsol", "--lp", "plan.lp"],
    }


def _write_text(path: Path, scale: float) -> None:
    """Prose with Zipf's frequencies, broken by tables of numbers."""
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlucmfwyp", k=rng.randint(2, 9))) for _ in range(30_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = [
        ",".join(str(number * column // 7 + rng.randrange(50)) for column in range(1, 9))
        if number // round(4000 * scale) % 4 == 3
        else " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(6, 14))).capitalize() + "."
        for number in range(round(34_000 * scale))
    ]
    path.write_text("\n".join(lines) + "\n")


def _write_c(path: Path, scale: float) -> None:
    rng = random.Random(2)

    def value() -> str:
        return rng.choice(["x", "y", "n", "a[x & 63]", "b[y & 63]", str(rng.randrange(99))])

    def statement(depth: int) -> str:
        sum_ = f"({value()} {rng.choice('+-*^&')} {value()})"
        kind = rng.randrange(5 if depth else 2)
        if kind < 2:
            return f"{rng.choice(['x', 'y', 'a[y & 63]', 'b[x & 63]'])} += {sum_};"
        body = " ".join(statement(depth - 1) for _ in range(rng.randint(1, 4)))
        if kind == 2:
            return f"for (int i = 0; i < n; i++) {{ x += a[i]; {body} }}"
        return f"if ({sum_} > {value()}) {{ {body} }} else {statement(depth - 1)}"

    statements = [statement(3 if scale > 0.1 else 1) for _ in range(math.ceil(75 * scale))]
    bodies = (" ".join(statements[first : first + 5]) for first in range(0, len(statements), 5))
    path.write_text(
        "".join(
            f"int f{number}(int *a, int *b, int n) {{ int x = n, y = *a; {body} return x + y; }}\n"
            for number, body in enumerate(bodies)
        )
    )


def _write_sound(path: Path, scale: float) -> None:
    """Plucked notes, with passages of noise."""
    rng, rate = random.Random(3), 44_100
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, rate, 0, "NONE", ""))
        for note in range(50):
            step, noise = 2 * math.pi * rng.uniform(110, 1760) / rate, 3000 if note % 25 > 17 else 40
            for i in range(round(rate // 4 * scale)):
                tone = 9000 * math.exp(-i / 4000) * (math.sin(step * i) + math.sin(3 * step * i) / 2)
                file.writeframesraw(struct.pack("<2h", int(tone + rng.uniform(-noise, noise)), int(tone / 2)))


def _write_linear_program(path: Path, scale: float) -> None:
    rng, columns = random.Random(4), range(max(round(3400 * scale), 14))
    rows = (" + ".join(f"{rng.randint(1, 20)} x{j}" for j in rng.sample(columns, 14)) for _ in columns[::2])
    goal = "\n + ".join(f"{rng.randint(1, 50)} x{j}" for j in columns)
    limits = "".join(f" {row} <= {rng.randint(100, 900)}\n" for row in rows)
    bounds = "".join(f" x{j} <= 100\n" for j in columns)
    path.write_text(f"Maximize\n {goal}\nSubject To\n{limits}Bounds\n{bounds}End\n")
