"""The IR that a traced function runs beside its own. native/looptrace/tracer.h has the other side."""

from collections import Counter, defaultdict

from runshape.loops.ir.instructions import Value
from runshape.loops.ir.layout import integer_bits
from runshape.loops.tracing.trace import COUNTED_KINDS, CPU_CYCLES, RUN_EVENT, Run

DECLARATIONS = [
    "declare ptr @runshape_enter(ptr) nounwind",
    *(
        f"declare void @runshape_{signature} nounwind"
        for signature in (
            *(f"{name}{size}(ptr, i64, i32)" for name in ("read", "write") for size in (1, 4, 8)),
            *("read(ptr, i64, i32, i64)", "write(ptr, i64, i32, i64)", "bulk(ptr, i64, i32, i64, i32)"),
            *("renew(ptr, i64, i64)", "freeing(ptr, i32)", "pass(ptr, i32, i64)", "leave(ptr, i64)"),
            *("call(ptr, ptr, i32)", "returned(ptr)", "log(ptr, i64)", "finish()"),
            *("note(ptr, i32)", "touch(ptr, i64, i32, i64, i32)", "read_string(ptr, ptr, ptr, i32, i64)"),
        )
    ),
]
# The words of lt_tracer, after its counts by kind.
_CYCLES, _TOP, _DEPTH = range(COUNTED_KINDS, COUNTED_KINDS + 3)


class Probes:
    """Collects the lines to put before each line of the module."""

    def __init__(self) -> None:
        self.lines: dict[int, list[str]] = defaultdict(list)
        self.position = 0
        self._values = 0

    def enter(self, descriptor: str) -> None:
        self._emit(f"%rs.tracer = call ptr @runshape_enter(ptr {descriptor})")
        self._emit(f"%rs.first = load i32, ptr {descriptor}")
        self._emit(f"%rs.depth = load i64, ptr {self._field(_DEPTH)}")

    def log_run(self, point: int) -> None:
        wide = self._value(f"zext i32 {self._point(point)} to i64")
        self._call("log", f"i64 {self._value(f'or i64 {wide}, {RUN_EVENT - (1 << 64)}')}")

    def log_address(self, pointer: Value) -> None:
        self._call("log", f"i64 {self._word(pointer)}")

    def count(self, run: Run) -> None:
        counts = Counter(each.kind for each in run if each.kind < COUNTED_KINDS)
        if counts:
            counts[_CYCLES] = sum(CPU_CYCLES[each.kind] for each in run)
        for word, amount in counts.items():
            self._add(self._field(word), amount)

    def count_iteration(self) -> None:
        self._add(self._value(f"load ptr, ptr {self._field(_TOP)}"), 1)

    def pass_header(self, point: int, depth: int) -> None:
        self._call("pass", f"i32 {self._point(point)}", f"i64 {self._value(f'add i64 %rs.depth, {depth}')}")

    def leave_to(self, depth: int) -> None:
        self._call("leave", f"i64 {self._value(f'add i64 %rs.depth, {depth}')}")

    def access(self, name: str, pointer: Value, point: int, size_bytes: int) -> None:
        arguments = f"i64 {self._word(pointer)}", f"i32 {self._point(point)}"
        if size_bytes in (1, 4, 8):
            self._call(f"{name}{size_bytes}", *arguments)
        else:
            self._call(name, *arguments, f"i64 {size_bytes}")

    def bulk(self, pointer: Value, point: int, size: Value, *, is_write: bool) -> None:
        where = f"i64 {self._word(pointer)}", f"i32 {self._point(point)}"
        self._call("bulk", *where, f"i64 {self._word(size)}", f"i32 {is_write:d}")

    def touch(self, pointer: Value, point: int, size: Value, *, is_write: bool) -> None:
        """For a library's access, which is no operation of the models'."""
        where = f"i64 {self._word(pointer)}", f"i32 {self._point(point)}"
        self._call("touch", *where, f"i64 {self._word(size)}", f"i32 {is_write:d}")

    def read_string(self, text: Value, other: Value | None, point: int, limit: Value | None) -> None:
        strings = f"ptr {text.text}", f"ptr {other.text if other else 'null'}"
        self._call(
            "read_string", *strings, f"i32 {self._point(point)}", f"i64 {self._word(limit) if limit else -1}"
        )

    def note(self, point: int) -> None:
        self._call("note", f"i32 {self._point(point)}")

    def renew(self, pointer: Value, factors: list[Value], element_bytes: int = 1) -> None:
        size = str(element_bytes)
        for factor in factors:
            size = self._value(f"mul i64 {size}, {self._word(factor)}")
        self._call("renew", f"i64 {self._word(pointer)}", f"i64 {size}")

    def freeing(self, point: int | None) -> None:
        self._call("freeing", f"i32 {0 if point is None else self._point(point)}")

    def call(self, target: str, point: int) -> None:
        self._call("call", f"ptr {target}", f"i32 {self._point(point)}")

    def returned(self) -> None:
        self._call("returned")

    def finish(self) -> None:
        self._emit("call void @runshape_finish()")

    def _add(self, pointer: str, amount: int) -> None:
        old = self._value(f"load i64, ptr {pointer}")
        self._emit(f"store i64 {self._value(f'add i64 {old}, {amount}')}, ptr {pointer}")

    def _word(self, value: Value) -> str:
        if value.type == "i64":
            return value.text
        bits = integer_bits(value.type)
        cast = "ptrtoint" if bits is None else "zext" if bits < 64 else "trunc"
        return self._value(f"{cast} {value.type} {value.text} to i64")

    def _field(self, word: int) -> str:
        return self._value(f"getelementptr i64, ptr %rs.tracer, i64 {word:d}")

    def _point(self, point: int) -> str:
        return self._value(f"add i32 %rs.first, {point}")

    def _call(self, name: str, *arguments: str) -> None:
        self._emit(f"call void @runshape_{name}({', '.join(['ptr %rs.tracer', *arguments])})")

    def _value(self, instruction: str) -> str:
        self._values += 1
        self._emit(f"%rs.{self._values} = {instruction}")
        return f"%rs.{self._values}"

    def _emit(self, line: str) -> None:
        self.lines[self.position].append(line)
