"""Writing ONNX graphs node by node, with their weights in a file beside them."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

OPSETS = {"": 24, "com.microsoft": 1}
IR_VERSION = 11
_PAGE = 1 << 16  # onnxruntime maps a weight in place when it starts on a page, which is 64 KiB on Windows
_INLINE_BYTES = 1 << 10

Shape = Sequence[int | str]


def tensor_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class WeightFile:
    """The large tensors of one model's graphs. A tensor with a key is stored once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[str, int] = {}

    def store(self, name: str, array: NDArray[Any], key: str | None) -> onnx.TensorProto:
        offset = self._offsets.get(key) if key else None
        if offset is None:
            offset = self._file.seek(-(-self._file.tell() // _PAGE) * _PAGE)
            self._file.write(np.ascontiguousarray(array).data)
            if key:
                self._offsets[key] = offset
        tensor = onnx.TensorProto(name=name, data_type=tensor_type(array.dtype), dims=array.shape)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        place = {"location": Path(self._file.name).name, "offset": offset, "length": array.nbytes}
        for field, value in place.items():
            tensor.external_data.add(key=field, value=str(value))
        return tensor


class Graph:
    """A graph under construction. Values are known by name; arrays and numbers become constants."""

    def __init__(self, weights: WeightFile) -> None:
        self._weights = weights
        self._numbers = count()
        self._proto = onnx.GraphProto(name=f"graph{next(self._numbers)}")

    def input(self, name: str, dtype: DTypeLike, shape: Shape) -> str:
        self._proto.input.append(helper.make_tensor_value_info(name, tensor_type(dtype), shape))
        return name

    def output(self, name: str, value: str, dtype: DTypeLike) -> None:
        """Rename a value and make it an output. No node is added, so in-place operators stay in place."""
        for node in self._proto.node:
            for names in (node.input, node.output):
                names[:] = [name if each == value else each for each in names]
        self._proto.output.append(helper.make_tensor_value_info(name, tensor_type(dtype), None))

    def constant(self, value: Any, key: str | None = None) -> str:
        array = np.asarray(value)
        name = f"constant{next(self._numbers)}"
        if array.nbytes <= _INLINE_BYTES:
            self._proto.initializer.append(numpy_helper.from_array(array, name))
        else:
            self._proto.initializer.append(self._weights.store(name, array, key))
        return name

    def ops(self, kind: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        """Add a node. A `kind` such as `com.microsoft.BiasGelu` names its domain."""
        domain, _, kind = kind.rpartition(".")
        name = f"{kind}{next(self._numbers)}"
        sources = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        results = [f"{name}.{index}" for index in range(outputs)]
        self._proto.node.append(helper.make_node(kind, sources, results, name, domain=domain, **attributes))
        return results

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def cast(self, value: str, dtype: DTypeLike) -> str:
        return self.op("Cast", value, to=tensor_type(dtype))

    def size(self, value: str, axis: int) -> str:
        """The length of one axis, as a scalar."""
        return self.op("Gather", self.op("Shape", value), axis)

    def save(self, path: Path) -> None:
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        model = helper.make_model(
            self._proto, opset_imports=opsets, ir_version=IR_VERSION, producer_name="qss"
        )
        path.write_bytes(model.SerializeToString())
