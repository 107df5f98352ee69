"""`cupy.ElementwiseKernel`."""

import math
from typing import Any

from offloadlab.frontends.cupy.generated import Fragment, KernelBuilder, definition_place
from offloadlab.frontends.cupy.signatures import Signature, loop_shape, spread
from offloadlab.frontends.cupy.streams import Stream


class ElementwiseKernel:
    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: tuple[str, ...] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        self._signature = signature = Signature(name, in_params, out_params)
        if any(each.name == "i" for each in signature.inputs + signature.outputs):
            raise ValueError("Can not use 'i' as a parameter name")
        self.name = self.__name__ = name
        self.nin, self.nout = len(signature.inputs), len(signature.outputs)
        self.nargs, self.operation, self.preamble = self.nin + self.nout, operation, preamble
        self.reduce_dims, self.no_return, self.return_tuple = reduce_dims, no_return, return_tuple
        self._options, self._place = tuple(options), definition_place()
        self._fragments = [
            Fragment.find(text, self._place) for text in (preamble, loop_prep, operation, after_loop)
        ]

    def __call__(
        self, *arguments: Any, size: int | None = None, stream: Stream | None = None, block_size: int = 128
    ) -> Any:
        if block_size <= 0:
            raise ValueError("block_size must be greater than zero")
        given, types = self._signature.accept(arguments)
        shape = loop_shape(given, size)
        outputs = self._signature.complete(given, types, shape, size is not None)
        if count := math.prod(shape):
            preamble, before, operation, after = self._fragments
            builder = KernelBuilder(self.name, self._place, types)
            elements = builder.add(spread(given[: self.nin], shape) + outputs, "i")
            builder.indexer("_ind", (count,) if self.reduce_dims else shape)
            loop = f"; CUPY_FOR(i, _ind.size()) {{ _ind.set(i); {elements}"
            body: list[Fragment | str] = [before, loop, operation, "; }", after, ";"]
            geometry = -(-count // block_size), min(block_size, count)
            builder.launch(preamble, body, operation, self._options, geometry, stream)
        results = tuple(each.value for each in outputs)
        return None if self.no_return else results[0] if self.nout == 1 and not self.return_tuple else results
