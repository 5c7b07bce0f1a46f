"""The builder in which an ONNX graph's nodes are collected."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from rayal.runtime.weights import PAGE

INT, FLOAT = TensorProto.INT64, TensorProto.FLOAT
_END = 1 << 62


class Graph:
    """Collects nodes. An input that is not a value's name becomes a constant, and Python's integers are int64."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[bytes, TensorProto] = {}
        self._numbers = itertools.count()

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        name = name or self._new_name()
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def constant(self, value: Any) -> str:
        """Return the name of a constant. Equal ones are stored once."""
        tensor = numpy_helper.from_array(np.asarray(value))
        key = tensor.SerializeToString()
        tensor.name = f"c{len(self.constants)}"
        return self.constants.setdefault(key, tensor).name

    def padded(self, values: str, before: int, after: int, fill: Any) -> str:
        """Add entries at both ends. This uses Concat, which unlike Pad takes an empty vector in every runtime."""
        return self("Concat", np.full(before, fill), values, np.full(after, fill), axis=0)

    def trimmed(self, values: str, first: int, last: int) -> str:
        """Drop this many entries from the start and from the end."""
        return self("Slice", values, [first], [-last or _END], [0])

    def shifted(self, values: str, count: int) -> list[str]:
        """Return `count` runs of equal length, of which run k starts at entry k."""
        return [self.trimmed(values, k, count - 1 - k) for k in range(count)]

    def high_bits(self, values: str, bits: int) -> str:
        unsigned = self("Cast", values, to=TensorProto.UINT64)
        return self("Cast", self("BitShift", unsigned, np.uint64(64 - bits), direction="RIGHT"), to=INT)

    def latest(self, values: str, where: str) -> str:
        """Give each entry the value at the last place up to it where the condition holds. It must hold at the first."""
        counts = self("CumSum", self("Cast", where, to=INT), 0)
        return self("Gather", self("Compress", values, where, axis=0), self("Sub", counts, 1))

    def sorting_order(self, keys: str) -> str:
        """Return the indices that put the keys in rising order. Equal keys keep theirs."""
        names = [self._new_name(), self._new_name()]
        self.nodes.append(helper.make_node("TopK", [keys, self("Shape", keys)], names, largest=0))
        return names[1]

    def paged(self, pages: NDArray[np.uint16], table: NDArray[Any], codes: str) -> str:
        """Look each code up in a table that is stored by pages."""
        page = self("Gather", pages.astype(np.int64) * PAGE, self("Div", codes, PAGE))
        return self("Cast", self("Gather", table.reshape(-1), self("Add", page, self("Mod", codes, PAGE))), to=INT)

    def instead_if(self, condition: str, work: Callable[[], Sequence[str]], usual: list[tuple[str, int]]) -> list[str]:
        """Return the vectors that `work` makes if the condition holds, and else the usual ones. Each has its type."""
        types = [kind for _, kind in usual]
        then_branch = self._branch(work, types)
        else_branch = self._branch(lambda: [value for value, _ in usual], types)
        names = [self._new_name() for _ in usual]
        self.nodes.append(helper.make_node("If", [condition], names, then_branch=then_branch, else_branch=else_branch))
        return names

    def _branch(self, work: Callable[[], Sequence[str]], types: list[int]) -> onnx.GraphProto:
        outer_nodes, self.nodes = self.nodes, []
        names = [self("Identity", value) for value in work()]
        results = [helper.make_tensor_value_info(name, kind, [None]) for name, kind in zip(names, types, strict=True)]
        branch = helper.make_graph(self.nodes, self._new_name(), [], results)
        self.nodes = outer_nodes
        return branch

    def _new_name(self) -> str:
        return f"v{next(self._numbers)}"
