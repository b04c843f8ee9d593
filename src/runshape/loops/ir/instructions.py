"""One instruction: its text as LLVM printed it, and its parts, which are read on first use."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from runshape.loops.ir.tokens import OPENERS, Tokens

CASTS = frozenset(
    {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
    | {"ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"}
)
INTEGER_ARITHMETIC = frozenset(
    {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
)
FLOAT_ARITHMETIC = frozenset({"fadd", "fsub", "fmul", "fdiv", "frem", "fneg"})
CALLS = frozenset({"call", "invoke", "callbr"})

_CONSTANT_EXPRESSIONS = CASTS | INTEGER_ARITHMETIC | {"getelementptr"}
_WORD_VALUES = frozenset({"true", "false", "null", "undef", "poison", "zeroinitializer", "none"})
_PREFIXED_VALUES = frozenset({"splat", "blockaddress", "ptrauth", "dso_local_equivalent", "no_cfi"})
_HEAD = re.compile(r'\s*(?:(%(?:"[^"]*"|\S+)) = )?(?:(?:must|no)?tail )?(\w+)')
_LABEL = re.compile(r'\blabel (%(?:"[^"]*"|[-\w.$]+))')
_ATTACHMENT = re.compile(r", !([\w.]+) (!\d+)")
_SCALAR, _NAME, _END = r"(i\d+|ptr|float|double)", r"([%@][-\w.$]+|-?\d[\w.+-]*)", r"(?:, (?:align |!)|$)"
_WORDS = r"((?:(?:nsw|nuw|nneg|inbounds) )*)"
_LOAD = re.compile(rf"  \S+ = load {_SCALAR}, ptr {_NAME}{_END}")
_STORE = re.compile(rf"  store {_SCALAR} {_NAME}, ptr {_NAME}{_END}")
_CAST = re.compile(rf"  \S+ = \w+ {_WORDS}{_SCALAR} {_NAME} to {_SCALAR}{_END}")
_BINARY = re.compile(rf"  \S+ = \w+ {_WORDS}{_SCALAR} {_NAME}, {_NAME}{_END}")
_SUBSCRIPT = re.compile(
    rf"  \S+ = getelementptr {_WORDS}((?:\[\d+ x )*\w+\]*), ptr {_NAME}, i64 {_NAME}(?:, i64 {_NAME})?{_END}"
)


class Value(NamedTuple):
    """An operand. `f"{type} {text}"` is valid IR."""

    type: str
    text: str
    """`%local`, `@global` or a constant."""
    expression: "Parts | None" = None
    """For a constant expression."""

    @property
    def integer(self) -> int | None:
        """The value of an integer constant, as a signed number; `true` is 1."""
        if self.text[0] == "%":
            return None
        if self.text.lstrip("-").isdigit():
            return int(self.text)
        return {"true": 1, "false": 0}.get(self.text)


@dataclass(slots=True, eq=False)
class Parts:
    opcode: str
    type: str = "void"
    """Of the result. Exact for loads, calls, phis, casts, selects and arithmetic."""
    operands: list[Value] = field(default_factory=list)
    """In LLVM's order: a store has its value, then its address. A call has its arguments only."""
    flags: frozenset[str] = frozenset()
    """Keywords such as `nsw`, `inbounds`, `volatile`, `atomic` and a comparison's predicate."""
    element_type: str = ""
    """What an `alloca` holds, or what a `getelementptr` steps over."""
    callee: Value | None = None
    """Its text is `asm` for inline assembly."""
    attribute_group: str = ""
    """A call's `#N`."""
    incoming: list[str] = field(default_factory=list)
    """A phi's block label for each operand."""


class Instruction:
    """Compared by identity."""

    __slots__ = ("_parts", "block", "first_line", "opcode", "result", "text")

    def __init__(self, text: str, block: int, first_line: int) -> None:
        head = _HEAD.match(text)
        assert head, text
        self.text = text
        """As printed. An `invoke`, `switch` or `landingpad` has several lines."""
        self.block = block
        self.first_line = first_line
        """Its index in `Module.lines`."""
        self.result: str = head[1] or ""
        self.opcode: str = head[2]
        self._parts: Parts | None = None

    def __repr__(self) -> str:
        return self.text.strip()

    @property
    def parts(self) -> Parts:
        if self._parts is None:
            self._parts = _read_plain(self.opcode, self.text) or self._read_tokens()
        return self._parts

    def _read_tokens(self) -> Parts:
        tokens = Tokens(self.text)
        tokens.position = tokens.items.index(self.opcode) + 1
        return _read_parts(self.opcode, tokens)

    @property
    def operands(self) -> list[Value]:
        return (self._parts or self.parts).operands

    @property
    def callee(self) -> str | None:
        """The `@symbol` that a direct call names."""
        callee = self.parts.callee if self.opcode in CALLS else None
        return callee.text if callee and callee.text[0] == "@" else None

    @property
    def targets(self) -> list[str]:
        """The labels that a terminator may go to, in the order written."""
        return _LABEL.findall(self.text)

    def attachment(self, kind: str) -> str | None:
        """The metadata node attached as `kind`, such as `dbg`, `tbaa` or `llvm.loop`."""
        found = _ATTACHMENT.match(self.text, max(self.text.rfind(f", !{kind} !"), 0))
        return found[2] if found else None


def take_operand(tokens: Tokens) -> Value:
    """A type, any attributes, and a value."""
    return _take_value(tokens, tokens.take_type())


def _read_plain(opcode: str, text: str) -> Parts | None:
    """Most instructions have one of a few simple forms, which are far quicker to read without tokens."""
    if opcode == "load":
        if found := _LOAD.match(text):
            return Parts(opcode, found[1], [Value("ptr", found[2])])
    elif opcode == "getelementptr":
        if found := _SUBSCRIPT.match(text):
            operands = [Value("ptr", found[3]), *(Value("i64", each) for each in found.group(4, 5) if each)]
            element_type = found[2].replace("[", "[ ").replace("]", " ]")
            return Parts(opcode, "ptr", operands, frozenset(found[1].split()), element_type)
    elif opcode == "store":
        if found := _STORE.match(text):
            return Parts(opcode, operands=[Value(found[1], found[2]), Value("ptr", found[3])])
    elif opcode in CASTS:
        if found := _CAST.match(text):
            return Parts(opcode, found[4], [Value(found[2], found[3])], frozenset(found[1].split()))
    elif (opcode in INTEGER_ARITHMETIC or opcode in FLOAT_ARITHMETIC) and (found := _BINARY.match(text)):
        operands = [Value(found[2], found[3]), Value(found[2], found[4])]
        return Parts(opcode, found[2], operands, frozenset(found[1].split()))
    return None


def _take_value(tokens: Tokens, value_type: str) -> Value:
    while True:
        start, token = tokens.position, tokens.peek()
        if token in OPENERS:
            tokens.skip_item()
            return Value(value_type, tokens.since(start))
        if token in ("", ",", ")"):
            return Value(value_type, "undef")
        tokens.take()
        if token[0] == "!" or token in _PREFIXED_VALUES:
            if token in _PREFIXED_VALUES or tokens.peek() in OPENERS:
                tokens.skip_item()
            return Value(value_type, tokens.since(start))
        if token[0] in "%@-0123456789" or token in _WORD_VALUES or token.startswith('c"'):
            return Value(value_type, token)
        if token in _CONSTANT_EXPRESSIONS:
            expression = _read_constant_expression(token, tokens)
            return Value(value_type, tokens.since(start), expression)
        if token == "align" or tokens.peek() == "(":
            tokens.skip_item()


def _read_constant_expression(opcode: str, tokens: Tokens) -> Parts:
    while tokens.peek() not in ("(", ""):
        if tokens.take() == "inrange":
            tokens.skip_item()
    opening = tokens.position
    tokens.take()
    parts = _read_parts(opcode, tokens) if opcode not in INTEGER_ARITHMETIC else Parts("constant")
    tokens.position = opening
    tokens.skip_item()
    return parts


def _read_parts(opcode: str, tokens: Tokens) -> Parts:
    if opcode in ("unreachable", "fence", "landingpad"):
        return Parts(opcode)
    parts = Parts(opcode, flags=tokens.take_keywords())
    if opcode in CALLS:
        _read_call(parts, tokens)
    elif opcode == "phi":
        _read_phi(parts, tokens)
    elif opcode in ("alloca", "getelementptr", "load"):
        first_type = tokens.take_type()
        parts.type, parts.element_type = (first_type, "") if opcode == "load" else ("ptr", first_type)
        _read_more_operands(parts, tokens)
    elif tokens.peek() not in ("void", "label"):
        first = take_operand(tokens)
        parts.operands.append(first)
        if opcode in CASTS:
            tokens.accept("to")
            parts.type = tokens.take_type()
        elif opcode in INTEGER_ARITHMETIC or opcode in FLOAT_ARITHMETIC or opcode in ("icmp", "fcmp"):
            parts.type = "i1" if opcode.endswith("cmp") else first.type
            if opcode != "fneg" and tokens.accept(","):
                parts.operands.append(_take_value(tokens, first.type))
        else:
            _read_more_operands(parts, tokens)
            if opcode not in ("store", "br", "switch", "ret", "resume"):
                parts.type = parts.operands[-1].type if opcode in ("select", "atomicrmw") else first.type
    return parts


def _read_more_operands(parts: Parts, tokens: Tokens) -> None:
    while tokens.accept(","):
        token = tokens.peek()
        if token in ("align", "label", "addrspace") or token[0] in "!0123456789":
            return
        parts.operands.append(take_operand(tokens))


def _read_phi(parts: Parts, tokens: Tokens) -> None:
    parts.type = tokens.take_type()
    while tokens.accept("["):
        parts.operands.append(_take_value(tokens, parts.type))
        tokens.accept(",")
        parts.incoming.append(tokens.take())
        tokens.accept("]")
        tokens.accept(",")


def _read_call(parts: Parts, tokens: Tokens) -> None:
    parts.type = tokens.take_type()
    if tokens.peek() == "(":
        tokens.skip_item()
    if tokens.accept("asm"):
        parts.callee = Value("ptr", "asm")
        while tokens.peek() not in ("(", ""):
            tokens.take()
    else:
        parts.callee = _take_value(tokens, "ptr")
    tokens.accept("(")
    while tokens.peek() not in (")", "...", ""):
        parts.operands.append(take_operand(tokens))
        tokens.accept(",")
    tokens.take()
    if tokens.peek().startswith("#"):
        parts.attribute_group = tokens.peek()
