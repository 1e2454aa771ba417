"""A kernel as machine code: Numba writes it once, and any process then runs it without Numba.

Numba takes a second and 150 MB in each process to load what it has cached. LLVM's linker needs a quarter.
"""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

ENTRY = "kernel"
SHORT_CUTS = {"_nrt": False, "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
"""Undocumented options, which leave code that needs nothing of Numba or Python. Without the counting of
references to arrays, which is the first, kernels are also a fifth to three quarters faster."""
OPTIONS = {"error_model": "numpy", **SHORT_CUTS}
_INNER, _OUTER = "_in_kernel", "_as_kernel"


def flattened(values: Sequence[Any], words: list[Any]) -> tuple[Any, ...]:
    """Adds the words by which Numba's calling convention passes these values, and returns their kinds."""
    kinds: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            words += 0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
            flags = value.flags
            kinds.append((value.dtype.str, value.ndim, flags.c_contiguous, flags.fnc, flags.writeable))
        elif isinstance(value, tuple):
            kinds.append((getattr(value, "_fields", ()), flattened(value, words)))
        else:
            words.append(value)
            kinds.append(_scalar(type(value)))
    return tuple(kinds)


_scalar: Callable[[type], str] = cache(lambda kind: np.dtype(kind).str)


def _c_types(values: Sequence[Any]) -> list[Any]:
    found: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            found += [ctypes.c_int64] * (5 + 2 * value.ndim)
        elif isinstance(value, tuple):
            found += _c_types(value)
        else:
            found.append(np.ctypeslib.as_ctypes_type(np.dtype(type(value))))
    return found


@cache
def _llvm() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding


def this_processor() -> tuple[str, str]:
    """Its name and its features."""
    return _llvm().get_host_cpu_name(), _llvm().get_host_cpu_features().flatten()


def _machine(name: str = "", features: str = "") -> Any:
    """Set up as Numba's own is, so that its code links wherever Numba's does."""
    target = _llvm().Target.from_triple(_llvm().get_process_triple())
    placing = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(name, features, opt=3, reloc=placing, jit=True)


@cache
def _spare_numba() -> None:
    """It would optimise and assemble each inner function with all that it calls, and we use none of that.

    These steps are private, but they take most of its time. Others' functions still go through them.
    """
    codegen = import_module("numba.core.codegen")
    library, engine = codegen.JITCodeLibrary, codegen.JITCPUCodegen
    optimise, finish, bind = library._optimize_final_module, library._finalize_final_module, engine.set_env

    def finish_unless_ours(self: Any) -> None:
        if self.name.endswith((_INNER, _OUTER)):
            self._finalized = True
        else:
            finish(self)

    library._finalize_final_module = finish_unless_ours
    library._optimize_final_module = lambda self: None if self.name.endswith(_INNER) else optimise(self)
    engine.set_env = lambda self, name, env: (
        None if _INNER in name or _OUTER in name else bind(self, name, env)
    )


def admit(function: Callable[..., Any], inline: bool) -> None:
    """Lets kernels call it."""
    from numba.extending import register_jitable

    function.__qualname__ += _INNER
    register_jitable(**OPTIONS, forceinline=inline)(function)


def assemble(function: Callable[..., Any], arguments: Sequence[Any]) -> bytes:
    """An object file, for arguments of these kinds. `NUMBA_CPU_NAME=generic` makes it for any processor."""
    numba = import_module("numba")
    _spare_numba()
    function.__qualname__ = function.__name__ + _OUTER
    kernel, kinds = numba.njit(**OPTIONS)(function), tuple(map(numba.typeof, arguments))
    kernel.compile(kinds)
    module = _llvm().parse_assembly(kernel.inspect_llvm(kinds))
    (entry,) = (f for f in module.functions if not f.is_declaration and f.linkage.name == "external")
    entry.name = ENTRY
    # Any other convention, or a call into Numba or Python, would end the process that ran this.
    taken = ["i64" if each.type.is_pointer else str(each.type) for each in entry.arguments][2:]
    given = [
        {"d": "double", "f": "float"}.get(c._type_, f"i{8 * ctypes.sizeof(c)}") for c in _c_types(arguments)
    ]
    needed = [
        f.name for f in module.functions if f.is_declaration and f.name.startswith(("numba", "NRT", "Py"))
    ]
    if taken != given or needed or str(kernel.nopython_signatures[0].return_type) not in ("none", "int64"):
        raise TypeError(f"Numba {numba.__version__} makes no free-standing code of {function.__name__}")
    processor = ("generic", "") if numba.config.CPU_NAME == "generic" else this_processor()
    return bytes(_machine(*processor).emit_object(module))


class Linked:
    """An object file, made ready to call with the words of arguments like these. A call frees the GIL."""

    def __init__(self, code: bytes, arguments: Sequence[Any]) -> None:
        llvm = _llvm()
        self._code = code  # LLVM reads it in place.
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        out = ctypes.POINTER(ctypes.c_int64)
        signature = ctypes.CFUNCTYPE(ctypes.c_int32, out, out, *_c_types(arguments))
        self._run = signature(self._engine.get_function_address(ENTRY))

    def __call__(self, words: Sequence[Any]) -> int:
        result = ctypes.c_int64()
        if self._run(result, ctypes.c_int64(), *words):
            raise RuntimeError("A compiled kernel raised an exception")
        return result.value
