"""The opcodes and registers of RV64GC, with the vector and bit-manipulation extensions.

Capstone 5 knows neither of those, nor which registers an instruction uses. Names are the specification's,
without aliases, and a vector instruction's without the suffix for its operands. `vl` stands for all that
vsetvli sets. A group of vector registers counts as its first.
"""

from collections.abc import Callable

Decoded = tuple[str, set[str], set[str]]
"""The opcode, the registers that it reads, and those that it writes."""


def _table(text: str) -> dict[int, str]:
    """Names in a row, from 0 or from the last number. A dash leaves one out."""
    names, number = {}, 0
    for word in text.split():
        if word.isdigit():
            number = int(word)
            continue
        if word != "-":
            names[number] = word
        number += 1
    return names


_LOADS, _STORES = _table("lb lh lw ld lbu lhu lwu"), _table("sb sh sw sd")
_BRANCHES = _table("beq bne 4 blt bge bltu bgeu")
_IMMEDIATES = _table("addi - slti sltiu xori - ori andi")
_CSRS = _table("1 csrrw csrrs csrrc 5 csrrwi csrrsi csrrci")
_ATOMICS = _table("amoadd amoswap lr sc amoxor 8 amoor 12 amoand 16 amomin 20 amomax 24 amominu 28 amomaxu")
# These four go by eight times funct7, plus funct3.
_OPERATIONS = _table(
    "add sll slt sltu xor srl or and mul mulh mulhsu mulhu div divu rem remu 41 clmul clmulr clmulh min minu "
    "max maxu 61 czero.eqz - czero.nez 130 sh1add - sh2add - sh3add 161 bset 256 sub 260 xnor sra orn andn "
    "289 bclr 293 bext 385 rol 389 ror 417 binv"
)
_WORD_OPERATIONS = _table(
    "addw sllw 5 srlw 8 mulw 12 divw divuw remw remuw 32 add.uw 36 zext.h 130 sh1add.uw - sh2add.uw - "
    "sh3add.uw "
    "256 subw 261 sraw 385 rolw 389 rorw"
)
_SHIFTS = _table("1 slli 5 srli 161 bseti 165 orc.b 261 srai 289 bclri 293 bexti 389 rori 417 binvi 421 rev8")
_WORD_SHIFTS = _table("1 slliw 5 srliw 33 slli.uw 261 sraiw 389 roriw")
_COUNTS = _table("clz ctz cpop - sext.b sext.h")
_COUNTING = 385
_FORMATS, _INTEGERS = "sdhq", ("w", "wu", "l", "lu")
_FLOAT_OPERATIONS = {
    **{number: (name,) * 8 for number, name in _table("fadd fsub fmul fdiv").items()},
    4: ("fsgnj", "fsgnjn", "fsgnjx"),
    5: ("fmin", "fmax"),
    20: ("fle", "flt", "feq"),
}
# These three go by funct6.
_VECTOR_INTEGERS = _table(
    "vadd - vsub vrsub vminu vmin vmaxu vmax - vand vor vxor vrgather - vslideup vslidedown vadc vmadc vsbc "
    "vmsbc 23 vmerge vmseq vmsne vmsltu vmslt vmsleu vmsle vmsgtu vmsgt vsaddu vsadd vssubu vssub - vsll - "
    "vsmul vsrl vsra vssrl vssra vnsrl vnsra vnclipu vnclip vwredsumu vwredsum"
)
_VECTOR_MULTIPLIES = _table(
    "vredsum vredand vredor vredxor vredminu vredmin vredmaxu vredmax vaaddu vaadd vasubu vasub 14 vslide1up "
    "vslide1down vmv - vext - vmask 23 vcompress vmandn vmand vmor vmxor vmorn vmnand vmnor vmxnor vdivu "
    "vdiv "
    "vremu vrem vmulhu vmul vmulhsu vmulh - vmadd - vnmsub - vmacc - vnmsac vwaddu vwadd vwsubu vwsub vwaddu "
    "vwadd vwsubu vwsub vwmulu - vwmulsu vwmul vwmaccu vwmacc vwmaccus vwmaccsu"
)
_VECTOR_FLOATS = _table(
    "vfadd vfredusum vfsub vfredosum vfmin vfredmin vfmax vfredmax vfsgnj vfsgnjn vfsgnjx 14 vfslide1up "
    "vfslide1down vfmv - vfcvt vfsqrt 23 vfmerge vmfeq vmfle - vmflt vmfne vmfgt - vmfge vfdiv vfrdiv 36 "
    "vfmul 39 vfrsub vfmadd vfnmadd vfmsub vfnmsub vfmacc vfnmacc vfmsac vfnmsac vfwadd vfwredusum vfwsub "
    "vfwredosum vfwadd - vfwsub - vfwmul 60 vfwmacc vfwnmacc vfwmsac vfwnmsac"
)
_VECTOR_UNARIES = {
    "vmv": _table("vmv 16 vcpop vfirst"),
    "vfmv": _table("vfmv"),
    "vext": _table("2 vzext vsext vzext vsext vzext vsext"),
    "vmask": _table("1 vmsbf vmsof vmsif 16 viota vid"),
    "vfcvt": _table("vfcvt " * 8 + "vfwcvt " * 8 + "vfncvt " * 8),
    "vfsqrt": _table("vfsqrt 4 vfrsqrt7 vfrec7 16 vfclass"),
}
"""Those whose first source says which they are."""
_ELEMENT_BITS = {0: 8, 5: 16, 6: 32, 7: 64}
_ACCUMULATES = ("madd", "msub", "macc", "msac")


class _Word:
    def __init__(self, value: int) -> None:
        self.value = value
        self.rd, self.rs1, self.rs2 = self.bits(11, 7), self.bits(19, 15), self.bits(24, 20)
        self.funct3, self.funct7 = self.bits(14, 12), self.bits(31, 25)

    def bits(self, high: int, low: int) -> int:
        return self.value >> low & (2 << high - low) - 1

    def using(self, name: str, files: str) -> Decoded:
        """`files` has a letter each for rd, rs1, rs2 and rs3, or a dash for one that is not there."""
        numbers = zip(files, (self.rd, self.rs1, self.rs2, self.bits(31, 27)), strict=False)
        written, *read = ({f"{file}{number}"} if file != "-" else set() for file, number in numbers)
        return name, set().union(*read), written


def decode(code: bytes) -> Decoded | None:
    word = _Word(int.from_bytes(code, "little"))
    try:
        name, uses, definitions = _compressed(word) if len(code) == 2 else _BY_MAJOR[word.bits(6, 0)](word)
    except LookupError:
        return None
    return name, uses - {"x0"}, definitions - {"x0"}


def _immediate(word: _Word) -> Decoded:
    key = 8 * (word.funct7 & ~1) + word.funct3
    if key == _COUNTING:
        return word.using(_COUNTS[word.rs2], "xx")
    return word.using(_IMMEDIATES.get(word.funct3) or _SHIFTS[key], "xx")


def _word_immediate(word: _Word) -> Decoded:
    key = 8 * (word.funct7 & ~1) + word.funct3
    if key == _COUNTING:
        return word.using(f"{_COUNTS[word.rs2]}w", "xx")
    return word.using(_WORD_SHIFTS[key] if word.funct3 else "addiw", "xx")


def _system(word: _Word) -> Decoded:
    if word.funct3:
        return word.using(_CSRS[word.funct3], "xx" if word.funct3 < 4 else "x")
    return ("ebreak", set(), set()) if word.rs2 else ("ecall", {"x17"}, {"x10"})


def _atomic(word: _Word) -> Decoded:
    name = _ATOMICS[word.bits(31, 27)]
    return word.using(f"{name}.{'wd'[word.funct3 & 1]}", "xx" if name == "lr" else "xxx")


def _float(word: _Word) -> Decoded:
    kind, size = word.bits(31, 27), _FORMATS[word.bits(26, 25)]
    moved = size.replace("s", "w")
    match kind:
        case 8:
            return word.using(f"fcvt.{size}.{_FORMATS[word.rs2]}", "ff")
        case 11:
            return word.using(f"fsqrt.{size}", "ff")
        case 24:
            return word.using(f"fcvt.{_INTEGERS[word.rs2]}.{size}", "xf")
        case 26:
            return word.using(f"fcvt.{size}.{_INTEGERS[word.rs2]}", "fx")
        case 28:
            return word.using(f"fclass.{size}" if word.funct3 else f"fmv.x.{moved}", "xf")
        case 30:
            return word.using(f"fmv.{moved}.x", "fx")
    return word.using(f"{_FLOAT_OPERATIONS[kind][word.funct3]}.{size}", "xff" if kind == 20 else "fff")


def _fused(name: str) -> Callable[[_Word], Decoded]:
    return lambda word: word.using(f"{name}.{_FORMATS[word.bits(26, 25)]}", "ffff")


def _float_or_vector_access(word: _Word) -> Decoded:
    stores = word.bits(5, 5)
    if word.funct3 not in _ELEMENT_BITS:
        return word.using(f"f{'ls'[stores]}{'-hwdq'[word.funct3]}", "-xf" if stores else "fx")
    mode, bits, fields = word.bits(27, 26), _ELEMENT_BITS[word.funct3], word.bits(31, 29) + 1
    segments = f"seg{fields}" if fields > 1 else ""
    usual = f"{('', 'ux', 's', 'ox')[mode]}{segments}e{'i' if mode & 1 else ''}{bits}"
    special = {8: f"{fields}r" if stores else f"{fields}re{bits}", 11: "m", 16: f"{usual}ff"}
    name = f"v{'ls'[stores]}{usual if mode else special.get(word.rs2, usual)}"
    _, uses, data = word.using(name, "vx" + "-vxv"[mode])
    uses |= _vector_state(word)
    return (name, uses | data, set()) if stores else (name, uses, data)


def _vector_state(word: _Word) -> set[str]:
    return {"vl"} if word.bits(25, 25) else {"vl", "v0"}


def _vector(word: _Word) -> Decoded:
    if word.funct3 == 7:
        forms = (("vsetvli", "xx"), ("vsetvli", "xx"), ("vsetvl", "xxx"), ("vsetivli", "x"))
        name, uses, definitions = word.using(*forms[word.bits(31, 30)])
        return name, uses, definitions | {"vl"}
    tables = (_VECTOR_INTEGERS, _VECTOR_FLOATS, _VECTOR_MULTIPLIES, _VECTOR_INTEGERS)
    name, first = tables[word.funct3 % 4][word.bits(31, 26)], "vvv-xfx"[word.funct3]
    files = f"v{first}v"
    if name in _VECTOR_UNARIES and first == "v":
        files = {"vmv": "x", "vfmv": "f"}.get(name, "v") + "-v"
        name = _VECTOR_UNARIES[name][word.rs1]
    elif name in _VECTOR_UNARIES or (name.endswith("merge") and word.bits(25, 25)):
        name, files = name.replace("merge", "mv"), f"v{first}"
    elif (name, first) == ("vsmul", "-"):
        name = f"vmv{word.rs1 + 1}r"
    elif (name, first) == ("vslideup", "v"):
        name = "vrgatherei16"
    _, uses, definitions = word.using(name, "v" if name == "vid" else files)
    accumulated = definitions if any(each in name for each in _ACCUMULATES) else set()
    return name, uses | accumulated | _vector_state(word), definitions


def _compressed(word: _Word) -> Decoded:
    quadrant, kind, high = word.bits(1, 0), word.bits(15, 13), word.bits(12, 12)
    full, other = f"x{word.rd}", f"x{word.bits(6, 2)}"
    near, far = f"x{8 + word.bits(9, 7)}", f"x{8 + word.bits(4, 2)}"
    file = "f" if kind in (1, 5) else "x"
    match quadrant, kind:
        case 0, 0:
            return "c.addi4spn", {"x2"}, {far}
        case 0, 1 | 2 | 3:
            return ("c.fld", "c.lw", "c.ld")[kind - 1], {near}, {file + far[1:]}
        case 0, 5 | 6 | 7:
            return ("c.fsd", "c.sw", "c.sd")[kind - 5], {near, file + far[1:]}, set()
        case 1, 0 | 1:
            return "c.addiw" if kind else "c.addi" if word.rd else "c.nop", {full}, {full}
        case 1, 3 if word.rd == 2:
            return "c.addi16sp", {full}, {full}
        case 1, 2 | 3:
            return ("c.li", "c.lui")[kind - 2], set(), {full}
        case 1, 4 if word.bits(11, 10) < 3:
            return ("c.srli", "c.srai", "c.andi")[word.bits(11, 10)], {near}, {near}
        case 1, 4:
            names = ("c.sub", "c.xor", "c.or", "c.and", "c.subw", "c.addw")
            return names[4 * high + word.bits(6, 5)], {near, far}, {near}
        case 1, 5:
            return "c.j", set(), set()
        case 1, 6 | 7:
            return ("c.beqz", "c.bnez")[kind - 6], {near}, set()
        case 2, 0:
            return "c.slli", {full}, {full}
        case 2, 1 | 2 | 3:
            return ("c.fldsp", "c.lwsp", "c.ldsp")[kind - 1], {"x2"}, {file + full[1:]}
        case 2, 4 if other != "x0":
            return ("c.add", {full, other}, {full}) if high else ("c.mv", {other}, {full})
        case 2, 4:
            return (
                ("c.jalr", {full}, {"x1"})
                if high and word.rd
                else (("c.jr", "c.ebreak")[high], {full}, set())
            )
        case 2, 5 | 6 | 7:
            return ("c.fsdsp", "c.swsp", "c.sdsp")[kind - 5], {"x2", file + other[1:]}, set()
    raise LookupError


_BY_MAJOR: dict[int, Callable[[_Word], Decoded]] = {
    0x03: lambda word: word.using(_LOADS[word.funct3], "xx"),
    0x07: _float_or_vector_access,
    0x0F: lambda word: ("fence.i" if word.funct3 else "fence", set(), set()),
    0x13: _immediate,
    0x17: lambda word: word.using("auipc", "x"),
    0x1B: _word_immediate,
    0x23: lambda word: word.using(_STORES[word.funct3], "-xx"),
    0x27: _float_or_vector_access,
    0x2F: _atomic,
    0x33: lambda word: word.using(_OPERATIONS[8 * word.funct7 + word.funct3], "xxx"),
    0x37: lambda word: word.using("lui", "x"),
    0x3B: lambda word: word.using(_WORD_OPERATIONS[8 * word.funct7 + word.funct3], "xxx"),
    0x43: _fused("fmadd"),
    0x47: _fused("fmsub"),
    0x4B: _fused("fnmsub"),
    0x4F: _fused("fnmadd"),
    0x53: _float,
    0x57: _vector,
    0x63: lambda word: word.using(_BRANCHES[word.funct3], "-xx"),
    0x67: lambda word: word.using("jalr", "xx"),
    0x6F: lambda word: word.using("jal", "x"),
    0x73: _system,
}
