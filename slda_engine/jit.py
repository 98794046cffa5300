"""The one way that the engine compiles its hot loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast, overload

import numba
from numba import extending

from slda_engine.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# A call leaves out the first argument of the definition, which is numba's typing context.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

# Enough to vectorise sums. The flags that assume away NaN and infinity stay off.
_FAST_MATH = frozenset({"reassoc", "contract", "nsz", "arcp"})


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: bool = False, inline: bool = False) -> Callable[[Function], Function]: ...
def kernel(
    function: Callable[..., Any] | None = None, /, *, fastmath: bool = False, inline: bool = False
) -> Any:
    """Compile a function with numba, to run without the GIL. Division follows NumPy's rules.

    Machine code is cached on disk if any cache folder is writable.
    """
    options = _options(fastmath)
    options.update(nogil=True, inline="always" if inline else "never")

    def decorate(target: Function) -> Function:
        compiled: Any = numba.njit(**options)(target)
        with suppress(RuntimeError):  # no writable cache folder
            compiled._cache = KernelCache(target)
        return cast(Function, compiled)

    return decorate if function is None else decorate(function)


@overload
def helper(function: Function, /) -> Function: ...
@overload
def helper(*, fastmath: bool) -> Callable[[Function], Function]: ...
def helper(function: Callable[..., Any] | None = None, /, *, fastmath: bool = False) -> Any:
    """Part of a kernel. It allocates nothing, so it need not count references to its arrays."""
    decorate = extending.register_jitable(_nrt=False, **_options(fastmath))
    return decorate if function is None else decorate(function)


def _options(fastmath: bool) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": set(_FAST_MATH) if fastmath else False}


def on_backend(compiled: Function, backend: str) -> Function:
    """A kernel that has no NumPy twin, or on the NumPy back end its own source, uncompiled."""
    return compiled if backend == "numba" else cast(Function, cast(Any, compiled).py_func)
