#!/usr/bin/env python3
"""Prints the best class for an image, through ctypes and NumPy. `Model` suits any model: copy it into your program.

classify.py lib/libovtrim.so models/model.ovt image.npy
"""

import ctypes
import sys
import weakref
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

OUTPUT = 1
# By their numbers in ovtrim_type.
TYPES = {1: "?", 2: "f4", 3: "f2", 5: "f8", 6: "i1", 7: "i2", 8: "i4", 9: "i8", 10: "u1", 11: "u2", 12: "u4", 13: "u8"}
NUMBERS = {np.dtype(code): number for number, code in TYPES.items()}


class Tensor(ctypes.Structure):
    _fields_ = (("type", c_int), ("rank", c_int32), ("shape", c_int64 * 12), ("data", c_void_p))


SIGNATURES: dict[str, tuple[Any, ...]] = {
    "last_error": (c_char_p,),
    "model_load": (c_void_p, c_char_p, c_void_p),
    "model_free": (None, c_void_p),
    "model_port_count": (c_int, c_void_p, c_int),
    "request_create": (c_void_p, c_void_p, c_int),
    "request_free": (None, c_void_p),
    "request_set_input": (c_int, c_void_p, c_int, POINTER(Tensor)),
    "request_infer": (c_int, c_void_p),
    "request_get_output": (c_int, c_void_p, c_int, POINTER(Tensor)),
}


class Model:
    """A model and one request on it, for one thread at a time."""

    def __init__(self, library: str, path: str, threads: int = 0) -> None:
        self.api = api = ctypes.CDLL(library)
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(api, f"ovtrim_{name}")
            function.restype, function.argtypes = result, arguments
        model = api.ovtrim_model_load(path.encode(errors="surrogateescape"), None)
        self.require(model)
        self.output_count = api.ovtrim_model_port_count(model, OUTPUT)
        self.request = api.ovtrim_request_create(model, threads)
        api.ovtrim_model_free(model)  # the request keeps it alive
        self.require(self.request)
        weakref.finalize(self, api.ovtrim_request_free, self.request)

    def require(self, succeeded: object) -> None:
        if not succeeded:
            raise RuntimeError(self.api.ovtrim_last_error().decode(errors="replace"))

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        # The runtime reads them in place, so they are kept until the next call.
        self.inputs = [np.require(array, requirements=["C", "A"]) for array in inputs]
        for index, array in enumerate(self.inputs):
            tensor = Tensor(NUMBERS[array.dtype], array.ndim, array.shape, array.ctypes.data)
            self.require(self.api.ovtrim_request_set_input(self.request, index, tensor) == 0)
        self.require(self.api.ovtrim_request_infer(self.request) == 0)
        return [self.output(index) for index in range(self.output_count)]

    def output(self, index: int) -> NDArray[Any]:
        tensor = Tensor()
        self.require(self.api.ovtrim_request_get_output(self.request, index, tensor) == 0)
        array = np.empty(tensor.shape[: tensor.rank], TYPES[tensor.type])
        ctypes.memmove(array.ctypes.data, tensor.data, array.nbytes)
        return array


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    scores = Model(sys.argv[1], sys.argv[2])(np.load(sys.argv[3]))[0].ravel()
    print(f"class {scores.argmax()}, score {scores.max():f}")
