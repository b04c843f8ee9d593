"""Worked out on paper: a load or store takes 1 ns, an add 2 and a multiply 3."""

import pytest

C = """double a[4096], b[4096], m[64][64], k; int next[99], starts[99];
static void scale(int n, double by) {
  for (int i = 0; i < n; i++) b[i] = a[i] * by + by;
}
double f(int n, double x, double by) {
  scale(2 * 150, by);
  for (int i = 0; i < n; i++) x = x * by + by;
  for (int i = 0; i < 50; i++) x += a[i];
  for (int i = 1; i < 50; i++) a[i] = a[i - 1] * by;
  for (int i = 1; i < 50; i++) b[i] = a[i - 1] + a[i] + a[i + 1];
  for (int i = 0; i < 64; i++) b[i] = m[i][0];
  for (int i = 0; i < 41; i++)
    for (int j = 0; j < i; j++) m[i][j] = 0;
  for (int at = 0; at >= 0; at = next[at]) x += 1;
  for (int i = 0; i < 10; i++)
    for (int j = starts[i]; j < starts[i + 1]; j++) b[j] = 0;
  for (int i = 0; i < 50; i++) k += a[i];
  return x;
}"""


@pytest.fixture(scope="module")
def loops(analysed):
    return analysed(C)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (3, {"estimated-trips": 300, "critical-path": 7, "recurrence-path": 0, "memory-traffic": 300 * 16}),
        (3, {"arrays": 2, "estimated-area": 4 + 1 + 16 + 16 + 1, "issue-interval": 1}),
        (7, {"estimated-trips": 100, "recurrence-path": 5, "estimated-cycles": 100 * 5}),
        (8, {"recurrence-path": 0, "issue-interval": 2}),
        (9, {"recurrence-path": 3, "busiest-array": 1}),
        (10, {"recurrence-path": 0, "busiest-array": 1, "busiest-bank": 0.016}),
        (11, {"busiest-array": 1, "busiest-bank": 1}),
        (12, {"estimated-trips": 41, "inner-entries": 41, "inner-iterations": 40 * 41 // 2}),
        (14, {"recurrence-path": 3}),
        (15, {"inner-iterations": 10 * 8}),
        (17, {"recurrence-path": 0, "issue-interval": 2, "memory-traffic": 50 * 8}),
    ],
)
def test_estimates(loops, line, expected):
    assert {name: loops[line].features[name] for name in expected} == expected
