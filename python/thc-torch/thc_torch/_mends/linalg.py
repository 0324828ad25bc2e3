"""Fourier transforms and solvers that PyTorch has replaced with torch.fft and torch.linalg."""

from __future__ import annotations

from typing import Any

import torch

from thc_torch._mends import UNCHANGED
from thc_torch._report import report


def _options(dimensions: int, normalized: bool) -> dict[str, Any]:
    return {"dim": tuple(range(-dimensions, 0)), "norm": "ortho" if normalized else None}


def _complex(pairs: Any) -> Any:
    return torch.complex(pairs[..., 0], pairs[..., 1])


def _pairs(values: Any) -> Any:
    return torch.view_as_real(values).contiguous()


def fft(input: Any, signal_ndim: int, normalized: bool = False) -> Any:
    return _pairs(torch.fft.fftn(_complex(input), **_options(signal_ndim, normalized)))


def ifft(input: Any, signal_ndim: int, normalized: bool = False) -> Any:
    return _pairs(torch.fft.ifftn(_complex(input), **_options(signal_ndim, normalized)))


def rfft(input: Any, signal_ndim: int, normalized: bool = False, onesided: bool = True) -> Any:
    return _pairs((torch.fft.rfftn if onesided else torch.fft.fftn)(input, **_options(signal_ndim, normalized)))


def irfft(input: Any, signal_ndim: int, normalized: bool = False, onesided: bool = True, signal_sizes: Any = ()) -> Any:
    values = _complex(input)
    sizes = tuple(signal_sizes or ()) or (None if onesided else values.shape[-signal_ndim:])
    return torch.fft.irfftn(values, sizes, **_options(signal_ndim, normalized))


def symeig(input: Any, eigenvectors: bool = False, upper: bool = True) -> Any:
    found = torch.linalg.eigh(input, "U" if upper else "L")
    return found if eigenvectors else type(found)((found[0], input.new_empty(0)))


def eig(input: Any, eigenvectors: bool = False) -> Any:
    found = torch.linalg.eig(input)
    values, vectors = found
    # Of a conjugate pair, the first column held the real part of the first vector, and the second its imaginary part.
    packed = torch.where(values.imag < 0, -vectors.imag, vectors.real) if eigenvectors else input.new_empty(0)
    return type(found)((_pairs(values), packed))


class _Solved(tuple):  # type: ignore[type-arg]
    solution = property(lambda solved: solved[0])


def solve(input: Any, A: Any) -> Any:
    return _Solved((torch.linalg.solve(A, input), torch.linalg.lu_factor(A)[0]))


def lstsq(input: Any, A: Any) -> Any:
    rows, columns = A.shape
    right = input[:, None] if input.dim() == 1 else input
    solution = torch.linalg.lstsq(A, right, driver="gels").solution
    factors, reflectors = torch.geqrf(A)
    # Below the solution came the part of the right side that it leaves unexplained.
    rest = [torch.ormqr(factors, reflectors, right, transpose=True)[columns:]] if rows > columns else []
    return _Solved((torch.cat([solution, *rest]), factors))


def matrix_rank(input: Any, tol: float | None = None, symmetric: bool = False) -> Any:
    return torch.linalg.matrix_rank(input, atol=tol, hermitian=symmetric)


def qr(input: Any, some: bool = True) -> Any:
    return torch.linalg.qr(input, "reduced" if some else "complete")


def cholesky(input: Any, upper: bool = False) -> Any:
    return torch.linalg.cholesky(input, upper=upper)


def potri(u: Any, upper: bool = True) -> Any:
    return torch.cholesky_inverse(u, upper)


def btrifact(A: Any, pivot: bool = True) -> Any:
    return torch.linalg.lu_factor(A, pivot=pivot)


def btrisolve(b: Any, LU_data: Any, LU_pivots: Any) -> Any:
    return torch.linalg.lu_solve(LU_data, LU_pivots, b.reshape(*LU_pivots.shape, -1)).reshape(b.shape)


def spectrum_as_pairs(new: Any, error: Exception, /, *arguments: Any, **options: Any) -> Any:
    return _pairs(new(*arguments, return_complex=True, **options)) if "return_complex" in str(error) else UNCHANGED


def spectrum_from_pairs(new: Any, _: Exception, pairs: Any, /, *arguments: Any, **options: Any) -> Any:
    return UNCHANGED if pairs.is_complex() else new(_complex(pairs), *arguments, **options)


def potrf(a: Any, upper: bool = True) -> Any:
    return torch.linalg.cholesky(a, upper=upper)


def potrs(b: Any, u: Any, upper: bool = True) -> Any:
    return torch.cholesky_solve(b, u, upper)


def make_fft_callable(_: Any) -> None:
    """It was a function, and is now a module."""

    def call(_: Any, *arguments: Any, **options: Any) -> Any:
        report("restored torch.fft as a function")
        return fft(*arguments, **options)

    torch.fft.__class__ = type("module", (type(torch.fft),), {"__call__": call})
