import pytest

from runshape.loops.ir.demangling import readable_name
from runshape.loops.result.features import FEATURES

C = """#include <math.h>
#include <stdlib.h>
double x[99], y[99]; int k[99], hits; volatile int flag; void other(int, int);
static int depth(int n) { return n ? depth(n - 1) + 1 : 0; }
static void bump(int *p) { *p += 1; }
static void clear(int *p) { *p = 0; }
void f(int n, void (*visit)(int)) {
#pragma GCC ivdep
  for (int i = 0; i < 90; i += 2) y[i] = sqrt(x[i]) / x[i + 1];
  for (int i = 0; i < n; i++) y[i] += 2 * x[k[i]];
  for (int i = 0; i < n; i++) { if (k[i]) { y[i] = 1; x[i] = 2; } else hits = 3; if (x[i] < 0) break; }
  for (int i = 0; i < n; i++) { __atomic_fetch_add(&hits, 1, 0); __atomic_thread_fence(5); flag = 1; }
  for (int i = 0; i < n; i++) { other(depth(i), 1); bump(k); clear(k); clear(k); visit(i); free(malloc(i)); }
  #pragma omp parallel \\
      for
  for (int i = 0; i < 7; i++)
    for (int j = 1; j < n; j++) x[j] = x[j - 1] * y[j];
  int i = 0; do { x[i] = 1; y[i] = x[i]; x[i] = 2; } while (++i < 50);
}"""


@pytest.fixture(scope="module")
def loops(analysed):
    return analysed(C)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (9, {"annotated-parallel": True, "trip-count": 45, "long-latency-fp": 2, "loop-data-tile": 24}),
        (9, {"idempotent": True, "loop-exit": 1, "memory-deps": 0, "branches": 0, "fp-ops": 2}),
        (10, {"annotated-parallel": False, "trip-count": None, "counted": True, "idempotent": False}),
        (10, {"strided-accesses": 3, "indirect-accesses": 1, "loop-data-tile": 20, "intrinsics": 1}),
        (10, {"loads": 3, "stores": 1, "compute-to-communication": 0.15}),
        (11, {"loop-exit": 2, "branches": 2, "vectorizable": False}),
        (12, {"atomics": 1, "fences": 1, "side-effects": 1}),
        (13, {"calls": 8, "indirect-calls": 1, "mem-alloc": 1}),
        (16, {"annotated-parallel": True, "innermost": False, "depth": 1, "vectorizable": False}),
        (17, {"annotated-parallel": False, "innermost": True, "depth": 2, "memory-deps": 1}),
        (18, {"trip-count": 50, "idempotent": True}),
    ],
)
def test_features_are_as_counted_in_the_source(loops, line, expected):
    assert {name: loops[line].features[name] for name in expected} == expected


def test_every_feature_has_its_declared_type(loops):
    for loop in loops.values():
        assert list(loop.features) == list(FEATURES)
        assert all(value is None or type(value) is FEATURES[name][0] for name, value in loop.features.items())
    assert loops[11].features["branch-true-size"] > loops[11].features["branch-false-size"] > 0


def test_callees_are_described_one_level_deep(loops):
    callees = {each.name: each for each in loops[13].callees}
    facts = {
        name: (each.calls, each.arguments, each.recursive, each.pure, each.idempotent)
        for name, each in callees.items()
    }
    assert facts["depth"] == (1, 1, True, True, True)
    assert facts["bump"] == (1, 1, False, False, False)
    assert facts["clear"] == (2, 1, False, False, True)
    assert facts["other"] == (1, 2, None, None, None)
    assert callees["bump"].instruction_mix["loads"] == callees["bump"].instruction_mix["stores"] == 1


def test_the_vectoriser_gives_its_reason(analysed):
    loops = analysed(
        """void f(int n, int *a) {
        for (int i = 0; i < n; i++) a[i] += 1;
        for (int i = 0; i < n; i++) a[a[i]] += 1;
        }"""
    )
    assert loops[2].features["vectorizable"] and "width" in loops[2].features["vectorize-reason"]
    assert loops[3].features["vectorizable"] is False
    assert loops[3].features["vectorize-reason"] not in ("", "loop not vectorized")


def test_optimisation_changes_the_features_and_not_the_verdict(analysed):
    source = """static int twice(int v) { return v + v; }
    void f(int n, int *restrict a, int *b) {
      for (int i = 0; i < n; i++) a[i] = twice(b[i]) + b[i] + b[n];
      for (int i = 0; i < n; i++) a[i] = 0; }"""
    before, after = analysed(source), analysed(source, optimize=True)
    counts = [
        [each[3].features[name] for name in ("optimized", "loads", "calls")] for each in (before, after)
    ]
    assert counts == [[False, 3, 1], [True, 1, 0]]
    assert after[4].features["optimized"] is False
    assert after[3].parallel == before[3].parallel


def test_containers_are_counted(analysed):
    loops = analysed(
        """#include <map>
        #include <vector>
        void f(std::vector<int> &v, std::map<int, int> &m, int n) {
          for (int i = 0; i < n; i++) { v.push_back(v[i] + v.size()); m[i] = 1; } }""",
        suffix=".cpp",
    )
    features = loops[4].features
    assert [features[f"stl-{name}"] for name in ("containers", "accessors", "mutators")] == [2, 2, 2]
    assert features["mem-alloc"] > 0 and list(loops) == [4]


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN4Mesh4stepEd", "Mesh::step"),
        ("_ZNK1a1bixEi", "a::b::operator[]"),
        ("_ZN4MeshD2Ev", "Mesh::~Mesh"),
        ("_Z5solve4Mesh", "solve"),
        ("_ZNSolsEi", "std::ostream::operator<<"),
        ("_Znwm", "operator new"),
        ("puts", "puts"),
    ],
)
def test_symbols_are_made_readable(symbol, name):
    assert readable_name(symbol) == name
