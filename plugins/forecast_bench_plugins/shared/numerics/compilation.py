"""Compile numba kernels once for each install, and keep them on disk."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from filelock import FileLock
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from forecast_bench import notices

P = ParamSpec("P")
R = TypeVar("R")

# Division by zero gives inf or NaN, as in NumPy. Sums may be reordered, so that they vectorise.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}}
_signatures: dict[Any, tuple[Any, ...]] = {}

INT, FLOAT, BOOL = numba.int64, numba.float64, numba.boolean


def reads(element: Any, dimensions: int = 1) -> Any:
    """The type of a C-contiguous array argument that may be read-only, as a panel's arrays are."""
    return numba.types.Array(element, dimensions, "C", readonly=True)


def writes(element: Any, dimensions: int = 1) -> Any:
    """The type of a writable C-contiguous array argument."""
    return numba.types.Array(element, dimensions, "C")


def jitable(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function into each kernel that uses it. From Python it runs as plain Python."""
    register = register_jitable(pipeline_class=_HelperCompiler, **_OPTIONS)
    return cast("Callable[P, R]", register(function))


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that only ever runs inside a kernel, which optimises it and makes its machine code.

    numba would also do both for the helper alone, and again for each helper that calls it.
    """

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy for the callers
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _HelperLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)


def kernel(*argument_types: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Declare a function that Python calls. Its module must then pass it to `compile_kernels`."""

    def declare(function: Callable[P, R]) -> Callable[P, R]:
        # numba notices edits to the kernel's own file only, but it names its cache files after
        # the function, so a fingerprint in the name covers the callees too.
        function.__qualname__ += f"_{_fingerprint(Path(inspect.getfile(function)).parent)}"
        try:
            dispatcher = numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
        except RuntimeError:  # neither the install nor the user's cache folder is writable
            dispatcher = numba.njit(**_OPTIONS)(function)
        _signatures[dispatcher] = argument_types
        return cast("Callable[P, R]", dispatcher)

    return declare


def compile_kernels(name: str, *kernels: Any) -> None:
    """Load kernels from disk, or compile them while other processes wait."""
    if numba.config.DISABLE_JIT:
        return
    folder = kernels[0].stats.cache_path
    when = "once for this install" if folder else "each time, as no cache folder is writable"
    notice = _Notice(f"Compiling the {name} kernels, {when}.")
    with _lock(folder), event.install_listener("numba:compile", notice):
        for dispatcher in kernels:
            dispatcher.compile(_signatures.pop(dispatcher))
            dispatcher.disable_compile()  # another argument type is an error, not a slow fit


def _lock(folder: str | None) -> AbstractContextManager[object]:
    return FileLock(Path(folder, "kernels.lock")) if folder else nullcontext()


def _fingerprint(package: Path) -> str:
    """A digest of the files with compiled code in a kernel's package and in this one.

    Constants are frozen into kernels, so they belong in such files too.
    """
    files = [*sorted(package.glob("*.py")), *sorted(Path(__file__).parent.glob("*.py"))]
    sources = (file.read_bytes() for file in files)
    compiled = (source for source in sources if b"jitable" in source or b"@kernel" in source)
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:12]


class _Notice(event.Listener):  # type: ignore[misc]
    """Speaks when numba first compiles something, which it never does on a cache hit."""

    def __init__(self, message: str) -> None:
        self.message = message
        self.given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            notices.info(self.message)

    def on_end(self, _: object) -> None:
        """Required by numba's interface."""
