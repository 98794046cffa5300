"""The one way that the engine compiles its hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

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

    Machine code is cached on disk if any cache folder is writable. Numba checks only the file of
    the kernel itself, so after editing a kernel that other files call, delete their `*.nbi` files.
    """
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": set(_FAST_MATH) if fastmath else False,
        "inline": "always" if inline else "never",
    }

    def decorate(target: Function) -> Function:
        try:
            compiled = numba.njit(cache=True, **options)(target)
        except RuntimeError:  # no writable cache folder
            compiled = numba.njit(**options)(target)
        return cast(Function, compiled)

    return decorate if function is None else decorate(function)


def on_backend(compiled: Function, backend: str) -> Function:
    """A kernel that has no NumPy twin, or on the NumPy back end its own source, uncompiled."""
    return compiled if backend == "numba" else cast(Function, cast(Any, compiled).py_func)
