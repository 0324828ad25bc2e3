"""Writes the table that sweep.c walks. Usage: sweep_table.py EXPORTS PREPROCESSED_HEADERS OUTPUT

An export with no prototype, or a parameter of a kind not known here, stops the build.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import NamedTuple

# Tables of functions and the default state, which are not called.
DATA = {"THCudaHostAllocator", "THCCachingHostAllocator", "THCUVAAllocator", "THCIpcAllocator", "THC_defaultState"}
LIMITS = {
    "int": ("INT_MIN", "INT_MAX"),
    "THCScalarType": ("INT_MIN", "INT_MAX"),
    "THCErrorMode": ("INT_MIN", "INT_MAX"),
    "cudaError_t": ("INT_MIN", "INT_MAX"),
    "long": ("LONG_MIN", "LONG_MAX"),
    "ptrdiff_t": ("LONG_MIN", "LONG_MAX"),
    "size_t": ("LONG_MIN", "LONG_MAX"),
    # Cycles of sleep: any positive number is in range.
    "long long": ("LONG_MIN", "0"),
    # The number of variadic arguments, which cannot be checked.
    "unsigned int": ("0", "0"),
}
BY_VALUE = r"(unsigned )?char|short|float|double|_Bool|THC(Half|BFloat16|ComplexFloat|ComplexDouble)"
POINTER_TYPEDEFS = r"cuda(Stream|Event)_t|THC((Blas|Sparse)Handle|(Error|ArgError|GC)Handler|SyncHook|Callback|Thrower)"
POINTERS = {
    "THCState *": ("STATE", "NO_ERROR"),
    "THCStream *": ("STREAM", "NO_ERROR"),
    "THCMemoryStats *": ("STATS", "AN_ERROR"),
    "THCArray *": ("ARRAY", "AN_ERROR"),
    "THCDeviceAllocator *": ("ALLOCATOR", "ANYTHING"),
    "THCCallback": ("CALLBACK", "AN_ERROR"),
    "THCDLManagedTensorVersioned *": ("DLPACK", "AN_ERROR_NAMING_THE_FUNCTION"),
}
# As "function.parameter": the handles for which NULL has a meaning.
OPTIONAL = (
    r"_(free|retain)\.|_(narrow|select|transpose|unfold|squeeze|squeeze1d|unsqueeze1d|expand)\.source"
    r"|_(newWithStorage|setStorage)\w*\.storage|_(newWithSize|newWithStorage|setStorage)\.sizes|\.strides|_checkGPU\."
    r"|THC1xTensor_new\."
)
# These raise by design, or need a transposition's letter, a library of CUDA's, an original THC or a second device.
NEVER_SUCCEED = r"THC_raise|DeviceProperties|Blas_.gemv|(Blas|Sparse)Handle$|getRngState|setPeerToPeerAccess"


class Parameter(NamedTuple):
    type: str
    name: str


def is_pointer(c_type: str) -> bool:
    return c_type.endswith("*") or bool(re.fullmatch(POINTER_TYPEDEFS, c_type))


def scalar_type(infix: str) -> str:
    return "THC_" + re.sub("Complex", "Complex_", infix or "Float").upper()


def parse_parameters(text: str) -> list[Parameter]:
    parameters: list[Parameter] = []
    for part in [] if text == "void" else text.replace("const ", "").split(","):
        match = re.fullmatch(r"(.*?) ?(\w+)", part.strip())
        parameters.append(Parameter(match[1], match[2]) if match else Parameter("THCudaTensor *", "..."))
    return parameters


def describe_integer(function: str, parameter: Parameter) -> str:
    lowest, highest = LIMITS[parameter.type]
    # The length of a caller's array is its own word.
    if function.endswith("_expandNd") or re.search("^THC(Float2Half|Half2Float|udaBlas|_copyArrays)", function):
        highest = "0"
    good = "1" if re.fullmatch(r"(size|stride)\d?|count|step|bytes|rank", parameter.name) else "0"
    if parameter.name == "index" and "Handle" in function:
        good = "1"
    if parameter.type == "THCScalarType" and re.search("^THC1x|_convert$", function):
        good = "THC_FLOAT"
    checked = re.fullmatch(r"device|peer|index|dimension|first|second|x\d|\w+Type|mode|flags", parameter.name)
    return f"INTEGER, {'AN_ERROR' if checked else 'ANYTHING'}, {good}, {lowest}, {highest}"


def describe_pointer(function: str, parameter: Parameter) -> tuple[str, str, str]:
    c_type, name = parameter.type.replace("THCAny", "THCuda"), parameter.name
    handle = "NO_ERROR" if re.search(OPTIONAL, f"{function}.{name}") else "AN_ERROR_NAMING_THE_FUNCTION"
    if c_type in POINTERS:
        return (*POINTERS[c_type], "0")
    if c_type == "THCEvent *":
        return "EVENT", handle, "0"
    if c_type == "THLongStorage *" and name in ("sizes", "strides"):
        return name.upper(), handle, "0"
    if c_type == "void *" and name in ("storage", "target", "source"):
        return "STORAGE", handle, "THC_FLOAT"
    if match := re.fullmatch(r"TH(Cuda)?(\w*)(Storage|Tensor) \*(\*?)", c_type):
        role = ("" if match[1] else "HOST_") + match[3].upper() + ("_ARRAY" if match[4] else "")
        return role, handle, scalar_type(match[2])
    if c_type == "long *" and name in ("sizes", "strides"):
        return "ONES", "AN_ERROR" if name == "sizes" else "NO_ERROR", "0"
    if function.startswith("THCudaBlas"):
        return "DEVICE_MEMORY", "ANYTHING", "0"
    if name in ("path", "file", "message"):
        return "PATH", "AN_ERROR" if name == "path" else "ANYTHING", "0"
    if re.search(r"_(newWithData\w*|rawCopy)$|^THC(Float2Half|Half2Float)$", function) and name != "context":
        return "DEVICE_MEMORY", "AN_ERROR", "0"
    if name in ("from", "to", "value") or c_type == "void **":
        return "HOST_MEMORY", "AN_ERROR", "0"
    if c_type in ("size_t *", "int *"):
        return "HOST_MEMORY", "ANYTHING", "0"
    if function.endswith("getBaseAllocation"):
        return "DEVICE_MEMORY", "ANYTHING", "0"
    if name in ("data", "context", "pointer", "handler", "hook", "thrower", "stream"):
        return "OTHER", "NO_ERROR", "0"
    sys.exit(f"{function}: the sweep has no good value for {c_type} {name}")


def describe(function: str, parameter: Parameter) -> str:
    if is_pointer(parameter.type):
        fields = ", ".join(describe_pointer(function, parameter)) + ", 0, 0"
    elif parameter.type in LIMITS:
        fields = describe_integer(function, parameter)
    elif re.fullmatch(BY_VALUE, parameter.type):
        fields = "INTEGER, ANYTHING, 0, 0, 0"
    else:
        sys.exit(f"{function}: the sweep does not know the type {parameter.type}")
    return f'{{"{parameter.name}", {fields}}}'


def owned_result(function: str, result: str) -> str:
    if function == "THCudaHostAlloc":
        return "HOST_MEMORY"
    if result.endswith("*") and re.search(r"_(new|alloc$|wrap$|exchange$|(to|from)DLPack$)", function):
        kinds = {"THLongStorage": "SIZES", "Versioned": "DLPACK", "Storage": "STORAGE", "Tensor": "TENSOR"}
        return next((role for word, role in kinds.items() if word in result), result[3:-2].upper())
    return "OTHER"


def caller_body(result: str, parameters: list[Parameter]) -> str:
    """All pointers are passed alike, so a few dozen callers serve every export."""
    types: list[str] = []
    values: list[str] = []
    for index, (c_type, name) in enumerate(parameters):
        types.append("..." if name == "..." else "void *" if is_pointer(c_type) else c_type)
        if is_pointer(c_type):
            values.append(f"arguments[{index}].pointer")
        else:
            values.append(f"({c_type})arguments[{index}].integer" if c_type in LIMITS else f"({c_type}){{0}}")
    returned = "void *" if is_pointer(result) else result
    call = f"(({returned} (*)({', '.join(types) or 'void'}))function)({', '.join(values)})"
    return f"(void)arguments; return {call};" if is_pointer(result) else f"(void)arguments; {call}; return NULL;"


def table(names: list[str], headers: str) -> str:
    found = re.findall(r"extern ([\w ]+?\**) ?(\w+) ?\(([^()]*)\)", " ".join(headers.split()))
    prototypes = {name: (result, parameters) for result, name, parameters in found}
    if undeclared := [name for name in names if name not in prototypes]:
        sys.exit(f"exported, but not declared by THC.h: {' '.join(undeclared)}")
    if missing := {name for name in prototypes if re.match("_*TH", name)} - set(names):
        sys.exit(f"declared by THC.h, but not in the export list: {' '.join(sorted(missing))}")
    callers: dict[str, int] = {}
    lists: dict[str, int] = {}
    rows: list[str] = []
    for name in names:
        result, parameters = prototypes[name][0], parse_parameters(prototypes[name][1])
        caller = callers.setdefault(caller_body(result, parameters), len(callers))
        described = lists.setdefault(", ".join(describe(name, each) for each in parameters) or "{0}", len(lists))
        succeeds = not re.search(NEVER_SUCCEED, name)
        rank = re.search(r"_[gs]et(\d)d$", name)
        rows.append(
            f'{{"{name}", symbol_{name}, call{caller}, {owned_result(name, result)}, '
            f"{int(succeeds)}, {rank[1] if rank else 2}, {len(parameters)}, list{described}}},"
        )
    return "\n".join(
        ['#include "sweep.h"']
        # By symbol, because the headers send a few names to another.
        + [f'void symbol_{name}(void) __asm__("{name}");' for name in names]
        + [
            f"static void *call{number}(void (*function)(void), const Argument *arguments) {{ {body} }}"
            for body, number in callers.items()
        ]
        + [f"static const Parameter list{number}[] = {{{items}}};" for items, number in lists.items()]
        + ["const Export exports[] = {", *rows, "};", f"const int export_count = {len(rows)};", ""]
    )


def main() -> None:
    exports, headers, output = map(Path, sys.argv[1:])
    output.write_text(table([name for name in exports.read_text().split() if name not in DATA], headers.read_text()))


if __name__ == "__main__":
    main()
