"""Write a program tree as CUDA C++ that has no undefined behaviour."""

from . import tree
from .tree import FLOATS, width

_PRELUDE = """\
typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef float f32; typedef double f64;
#define INLINE __device__ __forceinline__
template <class T> INLINE T divisor(T b) { return b == 0 || (T(-1) < T(1) && b == T(-1)) ? T(1) : b; }
template <class T> INLINE T least(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T most(T a, T b) { return a > b ? a : b; }
template <class U> INLINE U rotate(U a, u32 n) {
  const u32 last = 8 * sizeof(U) - 1;
  return U(a << (n & last) | a >> (-n & last));
}
template <class T> INLINE T below(T a, T limit) { return a > -limit && a < limit ? a : T(0); }
template <class T> INLINE u64 bits(T a) { return (u64)a; }
INLINE u64 bits(f32 a) { return a != a ? 1u : __float_as_uint(a); }
INLINE u64 bits(f64 a) { return a != a ? 1ull : (u64)__double_as_longlong(a); }
INLINE u32 mix(u32 trail, u64 a) {
  trail = (trail + (u32)a) * 2654435761u + (u32)(a >> 32);
  return trail ^ trail >> 15;
}
"""

# U is the unsigned type in which a wrapping operation is done; it is never promoted to int.
_ANY_TYPE = {
    "add": "({U}){0} + ({U}){1}",
    "sub": "({U}){0} - ({U}){1}",
    "mul": "({U}){0} * ({U}){1}",
    "negate": "-({U}){0}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "not": "~{0}",
    "shl": "({U}){0} << ({1} & {last_bit})",
    "shr": "{0} >> ({1} & {last_bit})",
    "rotate": "rotate((u{bits}){0}, {1})",
    "div": "{0} / divisor({1})",
    "rem": "{0} % divisor({1})",
    "min": "least({0}, {1})",
    "max": "most({0}, {1})",
    "popc": "__popc{ll}({0})",
    "clz": "__clz{ll}({0})",
    "brev": "__brev{ll}({0})",
    "lt": "{0} < {1}",
    "le": "{0} <= {1}",
    "gt": "{0} > {1}",
    "ge": "{0} >= {1}",
    "eq": "{0} == {1}",
    "ne": "{0} != {1}",
    "both": "{0} && {1}",
    "either": "{0} || {1}",
    "untrue": "!{0}",
    "select": "{0} ? {1} : {2}",
    "cast": "{0}",
    "bits": "bits({0})",
    "mix": "mix({0}, {1})",
    # The _rn intrinsics are never fused, so each rounds exactly once.
    "fadd": "__{f_or_d}add_rn({0}, {1})",
    "fsub": "__{f_or_d}sub_rn({0}, {1})",
    "fmul": "__{f_or_d}mul_rn({0}, {1})",
    "fdiv": "__{f_or_d}div_rn({0}, {1})",
    "fsqrt": "__{f_or_d}sqrt_rn({0})",
    "fma": "__fmaf_rn({0}, {1}, {2})",
    "fneg": "-{0}",
    **{name: name + "{f}({0})" for name in ("fabs", "floor", "ceil", "trunc", "rint")},
}
_HIGH_PRODUCTS = {"s32": "__mulhi", "u32": "__umulhi", "s64": "__mul64hi", "u64": "__umul64hi"}
_SHUFFLES = {
    "index": "__shfl_sync",
    "up": "__shfl_up_sync",
    "down": "__shfl_down_sync",
    "xor": "__shfl_xor_sync",
}
_VOTES = {
    "ballot": "__ballot_sync(~0u, {})",
    "any": "__any_sync(~0u, {}) != 0",
    "all": "__all_sync(~0u, {}) != 0",
    "block_count": "__syncthreads_count({})",
    "block_any": "__syncthreads_or({}) != 0",
    "block_all": "__syncthreads_and({}) != 0",
}


def source(program: tree.Program) -> str:
    """A module whose kernel `generated` takes one pointer per input and then the output."""
    lines = [line for function in program.functions for line in _helper(function, program)]
    return _PRELUDE + "\n".join(lines + _kernel(program)) + "\n"


def _helper(function: tree.Function, program: tree.Program) -> list[str]:
    values = ", ".join(f"{parameter.type} {parameter.name}" for parameter in function.parameters)
    signature = f"{function.type} {function.name}({program.scratch.type}* scratch, {values})"
    body = _declarations(function) + _Writer(program, "return {};").body(function.body)
    return _braced(f"__device__ __noinline__ {signature}", body)


def _kernel(program: tree.Program) -> list[str]:
    kernel = program.kernel
    pointers = "".join(f"const {parameter.type}* in_{parameter.name}, " for parameter in kernel.parameters)
    lines = [
        f"const u32 thread = threadIdx.x, block = blockIdx.x, id = block * {program.block_size} + thread;",
        *(f"{parameter.type} {parameter.name} = in_{parameter.name}[id];" for parameter in kernel.parameters),
        *_declarations(kernel),
        *_Writer(program, "out[id] = {}; return;").body(kernel.body),
    ]
    for row, output in enumerate(program.outputs, 1):
        lines.append(f"out[{row * program.threads} + id] = bits({_expression(output)});")
    return _braced(f'extern "C" __global__ void {kernel.name}({pointers}u64* out)', lines)


def _declarations(function: tree.Function) -> list[str]:
    variables = [f"{variable.type} {variable.name};" for variable in function.variables]
    return variables + [f"{array.type} {array.name}[{array.length}];" for array in function.arrays]


def _braced(head: str, lines: list[str], tail: str = "") -> list[str]:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in lines), f"}}{tail}"]


class _Writer:
    def __init__(self, program: tree.Program, return_template: str):
        self.block_size = program.block_size
        self.return_template = return_template

    def body(self, body: tree.Body) -> list[str]:
        return [line for statement in body for line in self._statement(statement)]

    def _statement(self, statement: tree.Statement) -> list[str]:
        match statement:
            case tree.Assign(target, value):
                return [f"{_expression(target)} = {_expression(value)};"]
            case tree.If(condition, then, otherwise):
                lines = _braced(f"if ({_expression(condition)})", self.body(then))
                return lines + (_braced("else", self.body(otherwise)) if otherwise else [])
            case tree.Loop():
                return self._loop(statement)
            case tree.Switch(selector, cases):
                lines = []
                for label, body in cases:
                    lines += _braced("default:" if label is None else f"case {label}:", self.body(body))
                return _braced(f"switch ({_expression(selector)})", lines)
            case tree.Break():
                return ["break;"]
            case tree.Continue():
                return ["continue;"]
            case tree.Return(value):
                return [self.return_template.format(_expression(value))]
            case tree.Call(target, function, arguments):
                call = f"{function.name}({', '.join(['scratch', *map(_expression, arguments)])})"
                return [f"{target.name} = {call};"]
            case tree.Shuffle(target, mode, value, lane, segment):
                arguments = f"~0u, +{_expression(value)}, {_expression(lane)}, {segment}"
                return [f"{target.name} = ({target.type}){_SHUFFLES[mode]}({arguments});"]
            case tree.Vote(target, mode, condition):
                return [f"{target.name} = {_VOTES[mode].format(_expression(condition))};"]
            case tree.Exchange(target, value, partner):
                lines = [
                    f"__shared__ {target.type} board[{self.block_size}];",
                    f"board[thread] = {_expression(value)};",
                    "__syncthreads();",
                    f"{target.name} = board[{_expression(partner)} % {self.block_size}u];",
                    "__syncthreads();",
                ]
                return _braced("", lines)

    def _loop(self, loop: tree.Loop) -> list[str]:
        counter, body = loop.counter.name, self.body(loop.body)
        test = f"{counter} < {loop.limit} && {_expression(loop.condition)}"
        pragma = [] if loop.may_unroll else ["#pragma unroll 1"]
        if loop.tests_first:
            return pragma + _braced(f"for (u32 {counter} = 0; {test}; ++{counter})", body)
        return [f"u32 {counter} = 0;", *pragma, *_braced("do", body, f" while (++{test});")]


def _expression(expression: tree.Expression) -> str:
    match expression:
        case tree.Constant("bool", value):
            return str(value).lower()
        case tree.Constant(type, value) if type in FLOATS:
            return f"{type}({value!r})"
        case tree.Constant(type, value):
            return f"{type}({value % 2 ** width(type):#x}u)"
        case tree.Variable(_, name):
            return name
        case tree.Element(_, array, index):
            return f"{array.name}[{_expression(index)} % {array.length}u]"
        case tree.Operation(type):
            return f"(({type})({_operation(expression)}))"


def _operation(operation: tree.Operation) -> str:
    arguments = [_expression(argument) for argument in operation.arguments]
    bits = 32 if operation.type == "bool" else width(operation.type)
    wide = bits == 64
    if operation.name == "mulhi":
        return f"{_HIGH_PRODUCTS[operation.type]}({', '.join(arguments)})"
    if operation.name.startswith("to_integer"):
        float_type = operation.arguments[0].type
        name = (
            f"__{'float' if float_type == 'f32' else 'double'}2{'ll' if wide else 'int'}{operation.name[-3:]}"
        )
        return f"{name}(below({arguments[0]}, {float_type}({2.0 ** (bits - 2)!r})))"
    return _ANY_TYPE[operation.name].format(
        *arguments,
        U="u64" if wide else "u32",
        bits=bits,
        last_bit=bits - 1,
        ll="ll" if wide else "",
        f="" if wide else "f",
        f_or_d="d" if wide else "f",
    )
