"""From clang's unoptimised IR to a traced object file.

Callees are inlined as for the static analysis, so that both see the same variables in memory and give the
same lines for them. Nothing else is optimised: each source loop and access stays as it was written.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence, Set

import llvmlite.binding as llvm

from runshape.loops.ir.calls import CallGraph
from runshape.loops.ir.module import Module
from runshape.loops.ir.passes import Pipeline
from runshape.loops.ir.tokens import unquoted
from runshape.loops.source_text import read_source_lines, threadprivate_names
from runshape.loops.tracing.instrument import Instrumenter, can_be_traced
from runshape.loops.tracing.probes import DECLARATIONS
from runshape.loops.tracing.trace import Point

Describe = Callable[[Sequence[Point]], bytes]
"""Gives the bytes that a function's program copies into its trace."""

_SERIAL_ROUTINES = re.compile(
    r"@omp_((?:get_(?:thread_num|num_threads|max_threads|thread_limit|num_procs|dynamic|level|num_devices"
    r"|wtime)|in_parallel|is_initial_device|set_num_threads|set_dynamic))_?\b"
)
_TARGET_FEATURES = re.compile(r'"target-features"="[^"]*"')
_STARTUP_ENTRY = re.compile(r'\{ i32 (\d+), ptr (@(?:"[^"]*"|[-\w.$]+)),')
_STARTUP_SECTIONS = {"@llvm.global_ctors": ".init_array", "@llvm.global_dtors": ".fini_array"}
_DEFAULT_PRIORITY = 65535
_COMDAT = re.compile(r' comdat(?:\((?:\$"[^"]*"|[^)]*)\))?(?= )')


def traced_object(
    bitcode: bytes, describe: Describe, *, keep_debug_info: bool, threadprivate: Set[str] = frozenset()
) -> bytes:
    pipeline = Pipeline(bitcode)
    symbols = _inlined_symbols(CallGraph(pipeline.promote()))
    text = _instrumented(pipeline.inline(symbols, keep_linkage=True), describe, threadprivate)
    if not keep_debug_info:
        text = text.replace(" emissionKind: FullDebug", " emissionKind: NoDebug")
    context = llvm.create_context()
    module = llvm.parse_assembly(text, context)
    module.verify()
    llvm.initialize_native_asmparser()
    target = llvm.Target.from_triple(module.triple)
    machine = target.create_target_machine(opt=1, reloc="pic", codemodel="small")
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(0))
    # At level 0 this only lowers what code generation cannot take, such as coroutines.
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def _inlined_symbols(calls: CallGraph) -> set[str]:
    """Code for other processor features cannot be compiled as a part of its caller."""
    symbols = calls.worth_inlining()
    for function, callers in calls.callers.items():
        features = _TARGET_FEATURES.findall(function.attributes)
        if any(_TARGET_FEATURES.findall(caller.attributes) != features for caller, _ in callers):
            symbols.discard(unquoted(function.symbol))
    return symbols


def _instrumented(module: Module, describe: Describe, known: Set[str]) -> str:
    lines = [_without_conflicts(line) for line in module.lines]
    added = list(DECLARATIONS)
    threadprivate = threadprivate_names(map(read_source_lines, module.debug.files())) | set(known)
    for number, function in enumerate(filter(can_be_traced, module.defined_functions)):
        descriptor = f"@rs.function.{number}"
        instrumenter = Instrumenter(function, descriptor, threadprivate)
        for position, probes in instrumenter.probes.lines.items():
            lines[position] = "\n".join([*probes, lines[position]])
        description = describe(instrumenter.points)
        escaped = "\\" + description.hex("\\")
        added += [
            f'{descriptor}.text = private constant [{len(description)} x i8] c"{escaped}"',
            f"{descriptor} = private global {{ i32, i32, i64, ptr, ptr }} {{ i32 0, "
            f"i32 {len(instrumenter.points)}, i64 {len(description)}, ptr {descriptor}.text, "
            f"ptr {function.symbol} }}",
        ]
    text = "\n".join([*map(_with_startup_sections, lines), *added])
    return _SERIAL_ROUTINES.sub(r"@runshape_omp_\1", text)


def _without_conflicts(line: str) -> str:
    if line.startswith("attributes #") and " noinline " in line:
        return line.replace(" alwaysinline ", " ")
    # The linker may drop a local function with its group, while our tables still point to it.
    return _COMDAT.sub("", line) if line.startswith("define internal ") else line


def _with_startup_sections(line: str) -> str:
    """llvmlite would put constructors in `.ctors`, which lld silently does not run.

    The tables are weak because no pass may drop them, and each object has its own of the same name.
    """
    section = _STARTUP_SECTIONS.get(line.partition(" ")[0]) if line.startswith("@llvm.") else None
    if section is None:
        return line
    functions: dict[str, list[str]] = defaultdict(list)
    for priority, symbol in _STARTUP_ENTRY.findall(line):
        suffix = "" if int(priority) == _DEFAULT_PRIORITY else f".{int(priority):05}"
        functions[section + suffix].append(f"ptr {symbol}")
    return "\n".join(
        f'@rs{name} = weak hidden global [{len(items)} x ptr] [{", ".join(items)}], section "{name}", align 8'
        for name, items in functions.items()
    )
