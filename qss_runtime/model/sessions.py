"""The only module that imports onnxruntime: telemetry, devices, sessions and buffers."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import prod
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from qss_runtime.errors import ModelError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
try:
    import onnxruntime as ort
except ImportError as error:
    raise ModelError(
        'onnxruntime is not installed: in the QSS folder, run `pip install ".[cpu]"`, or ".[gpu]" for CUDA'
    ) from error
ort.disable_telemetry_events()
with suppress(Exception):  # the host program has one already
    # One arena for all sessions, so that they keep the largest working memory and not the sum.
    _CPU = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(_CPU, ort.OrtArenaCfg({}))

Place = Literal["cpu", "cuda"]
Array = NDArray[Any]
_CUDA = "CUDAExecutionProvider"
_FATAL_ONLY = 4  # errors reach the caller as exceptions, and the library prints nothing
_OUT_OF_MEMORY = ("out of memory", "failed to allocate", "alloc_failed", "allocation failed", "bad_alloc")


class OutOfMemory(ModelError):
    """A smaller batch may still fit."""


@cache
def cuda_problem() -> str | None:
    """Why CUDA cannot be used, or None when a trial graph ran on it."""
    if _CUDA not in ort.get_available_providers():
        return 'this onnxruntime has no CUDA support: uninstall it and run `pip install ".[gpu]"`'
    from onnxruntime.datasets import get_example

    ort.set_default_logger_severity(_FATAL_ONLY)
    try:
        ort.preload_dlls(directory="")
        Session(Path(get_example("sigmoid.onnx")), "cuda", 1).run({"x": np.zeros((3, 4, 5), np.float32)})
    except ModelError as error:
        return str(error)
    return None


@dataclass(frozen=True)
class Buffer:
    """A stretch of memory on a device. `owner` keeps it alive."""

    place: Place
    dtype: DTypeLike
    shape: tuple[int, ...]
    address: int
    owner: Any

    @classmethod
    def of(cls, array: Array, place: Place = "cpu") -> "Buffer":
        """The array itself on the CPU, or a copy of it on the GPU."""
        if place == "cpu":
            array = np.ascontiguousarray(array)
            return cls(place, array.dtype, array.shape, array.ctypes.data, array)
        try:
            value = ort.OrtValue.ortvalue_from_numpy(array, place, 0)
        except Exception as error:
            raise _failure(error) from error
        return cls(place, array.dtype, array.shape, value.data_ptr(), value)

    def view(self, shape: tuple[int, ...], index: int = 0) -> "Buffer":
        """The `index`-th stretch of this shape."""
        if (index + 1) * prod(shape) > prod(self.shape):
            raise IndexError(f"stretch {index} of {shape} lies outside a buffer of {self.shape}")
        offset = index * prod(shape) * np.dtype(self.dtype).itemsize
        return Buffer(self.place, self.dtype, shape, self.address + offset, self.owner)

    def array(self) -> Array:
        """The start of a CPU buffer, in this shape."""
        array: Array = self.owner.reshape(-1)[: prod(self.shape)].reshape(self.shape)
        return array

    def write(self, array: Array) -> None:
        if self.place == "cpu":
            self.owner[...] = array
        else:
            self.owner.update_inplace(np.ascontiguousarray(array))

    def read(self) -> Array:
        array: Array = self.owner.copy() if self.place == "cpu" else self.owner.numpy()
        return array


class Session:
    """One graph on one device. It raises where onnxruntime would fall back to the CPU."""

    def __init__(
        self, path: Path, place: Place, threads: int, *, replay: bool = False, own_arena: bool = False
    ) -> None:
        """With `replay`, each `Call` on a GPU is recorded as a CUDA graph.

        With `own_arena`, a CPU session's working memory is freed together with it.
        """
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _FATAL_ONLY
        options.enable_mem_pattern = False  # it plans for each shape, and shapes seldom repeat
        options.add_session_config_entry("session.force_spinning_stop", "1")
        providers: list[Any] = ["CPUExecutionProvider"]
        if place == "cuda":
            settings = {
                "enable_cuda_graph": int(replay),
                "arena_extend_strategy": "kSameAsRequested",
                "use_tf32": 0,
            }
            options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
            providers.insert(0, (_CUDA, settings))
        else:
            options.add_session_config_entry("session.dynamic_block_base", "4")
            options.add_session_config_entry("session.use_env_allocators", "0" if own_arena else "1")
            # As written: the usual order holds every layer's keys and values in float32 at once.
            options.execution_order = ort.ExecutionOrder.PRIORITY_BASED
        self.replay = replay and place == "cuda"
        try:
            self.raw = ort.InferenceSession(
                path, options, providers, disabled_optimizers=["SkipLayerNormFusion"], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors have no common base
            raise _failure(error) from error
        if place == "cuda" and _CUDA not in self.raw.get_providers():
            raise ModelError("CUDA did not start: check the driver and the CUDA and cuDNN libraries")
        self.inputs = {each.name for each in self.raw.get_inputs()}
        self.outputs = {each.name for each in self.raw.get_outputs()}
        self.calls = 0

    def run(self, feeds: Mapping[str, Array]) -> Array:
        try:
            output: Array = self.raw.run(None, feeds)[0]
        except Exception as error:
            raise _failure(error) from error
        return output


class Call:
    """A session bound to buffers. An output called `NAME.out` overwrites the input `NAME`."""

    def __init__(self, session: Session, buffers: Mapping[str, Buffer]) -> None:
        self.buffers = buffers
        self._session = session
        self._binding = session.raw.io_binding()
        self._options = ort.RunOptions()
        session.calls += 1
        self._number = session.calls
        if session.replay:
            self._options.add_run_config_entry("gpu_graph_id", str(self._number))
        for name, buffer in buffers.items():
            where: Sequence[Any] = (buffer.place, 0, buffer.dtype, buffer.shape, buffer.address)
            if name in session.inputs:
                self._binding.bind_input(name, *where)
                name = f"{name}.out"
            if name in session.outputs:
                self._binding.bind_output(name, *where)

    def run(self) -> None:
        try:
            self._session.raw.run_with_iobinding(self._binding, self._options)
        except Exception as error:
            raise _failure(error) from error

    def release(self) -> None:
        if self._session.replay:
            self._session.raw.release_captured_graph(self._number)


def _failure(error: Exception) -> ModelError:
    if any(sign in str(error).lower() for sign in _OUT_OF_MEMORY):
        return OutOfMemory("there is not enough memory for the model; free some, or use a larger -k")
    return ModelError(f"onnxruntime failed: {error}")
