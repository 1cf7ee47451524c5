"""A graph on whichever TFLite runtime is installed, with the custom ops attached."""

import ctypes
import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge import kernels
from edge.kernels.arguments import address
from firmware_bridge.errors import EdgeDiagError

Levels = NDArray[np.int8]

_LITERT = "ai_edge_litert"
_TFLITE_RUNTIME = "tflite_runtime"
_FLOAT_INPUT_STEP, _FLOAT_OUTPUT_STEP = 1 / 32, 1 / 127
_muting = threading.Lock()


class NoRuntimeError(EdgeDiagError):
    """Neither runtime can be imported."""


class Port(NamedTuple):
    """A graph's input or output."""

    tensor: int  # Its index in the graph.
    shape: tuple[int, ...]
    scale: float
    zero_point: int
    is_float: bool  # As in a portable model. Its levels serve only the self-test.

    def quantise(self, values: NDArray[np.floating]) -> Levels:
        """Saturates. Raises FloatingPointError for NaN."""
        floats = np.ascontiguousarray(values, np.float32).reshape(self.shape)
        levels = np.empty(self.shape, np.int8)
        quantise = kernels.library().edge_diag_quantise
        if not quantise(address(floats), floats.size, self.scale, self.zero_point, address(levels)):
            raise FloatingPointError("a value is not a number")
        return levels

    def dequantise(self, levels: Levels) -> NDArray[np.float32]:
        return (levels.astype(np.float32) - self.zero_point) * np.float32(self.scale)


class Graph:
    """Serves one thread. A graph that the runtime refuses raises ValueError or RuntimeError."""

    def __init__(self, content: bytes) -> None:
        with _muted_runtime():
            self._interpreter = _new_interpreter(content)
            self._interpreter.allocate_tensors()
        self.input = _only_port(self._interpreter.get_input_details(), _FLOAT_INPUT_STEP)
        self.output = _only_port(self._interpreter.get_output_details(), _FLOAT_OUTPUT_STEP)
        if self.input.is_float != self.output.is_float:
            raise ValueError("the graph's input and output must both be int8, or both float")
        # A level is its own index: a negative one counts from the end.
        self._output_values = self.output.dequantise(np.arange(256, dtype=np.uint8).view(np.int8))

    def invoke(self, levels: Levels) -> Levels:
        if self.input.is_float:
            return self.output.quantise(self._call(self.input.dequantise(levels)))
        return self._call(levels)

    def evaluate(self, values: NDArray[np.floating]) -> NDArray[np.float32]:
        """Raises FloatingPointError if a value is, or leads to, NaN."""
        if not self.input.is_float:
            return self._output_values.take(self._call(self.input.quantise(values)))
        output = self._call(np.ascontiguousarray(values, np.float32).reshape(self.input.shape))
        # The input is checked too, as a max pooling or a ReLU can hide a NaN.
        if np.isnan(values).any() or np.isnan(output).any():
            raise FloatingPointError("a value is not a number")
        return output

    def _call(self, tensor: NDArray[Any]) -> NDArray[Any]:
        self._interpreter.set_tensor(self.input.tensor, tensor)
        self._interpreter.invoke()
        output: NDArray[Any] = self._interpreter.get_tensor(self.output.tensor)
        return output


def runtime_name() -> str:
    """As in `ai-edge-litert 2.4.1`."""
    package = _import_runtime().__package__
    return f"{package.replace('_', '-')} {importlib.import_module(package).__version__}"


def _only_port(details: list[dict[str, Any]], float_step: float) -> Port:
    if len(details) == 1:
        index, shape, kind = details[0]["index"], tuple(details[0]["shape"].tolist()), details[0]["dtype"]
        scale, zero_point = details[0]["quantization"]
        if kind == np.int8 and scale > 0:
            return Port(index, shape, scale, zero_point, is_float=False)
        if kind == np.float32:
            return Port(index, shape, float_step, 0, is_float=True)
    raise ValueError("the graph needs one input and one output, int8 or float")


@contextmanager
def _muted_runtime() -> Iterator[None]:
    """Hide the runtime's announcements. Its errors arrive as exceptions."""
    with _muting:
        kernels.library().edge_diag_mute_stderr(True)
        try:
            yield
        finally:
            kernels.library().edge_diag_mute_stderr(False)


def _import_runtime() -> Any:
    failures = []
    for package in (_LITERT, _TFLITE_RUNTIME):
        try:
            return importlib.import_module(f"{package}.interpreter")
        except ImportError as error:
            failures.append(str(error))
    raise NoRuntimeError(
        f"No TFLite runtime loads ({'; '.join(failures)}). "
        "Install ai-edge-litert or, on 32-bit ARM, tflite-runtime with numpy<2."
    )


def _new_interpreter(content: bytes) -> Any:
    runtime = _import_runtime()
    delegates = [runtime.load_delegate(str(kernels.library_path()))]
    if runtime.__package__ == _TFLITE_RUNTIME:
        native = ctypes.CDLL(runtime._interpreter_wrapper.__file__)
        if hasattr(native, "TfLiteXNNPackDelegateCreate"):  # The 32-bit ARM wheel has no XNNPACK.
            delegates.append(_Int8Xnnpack(native))
    return runtime.Interpreter(model_content=content, experimental_delegates=delegates, num_threads=1)


class _Int8Xnnpack:
    """XNNPACK with its int8 operators on. tflite-runtime leaves them off, with no switch in Python."""

    _SIGNED_INT8 = 1

    def __init__(self, native: ctypes.CDLL) -> None:
        native.TfLiteXNNPackDelegateCreate.restype = ctypes.c_void_p
        self._delete = native.TfLiteXNNPackDelegateDelete
        # The options begin with the thread count and the flags. Zeros leave all the others unset.
        options = (ctypes.c_uint32 * 32)(1, self._SIGNED_INT8)
        self._pointer: int | None = native.TfLiteXNNPackDelegateCreate(options)
        if self._pointer is None:
            raise RuntimeError("XNNPACK does not start on this processor")

    def __del__(self) -> None:
        self._delete(ctypes.c_void_p(self._pointer))

    def _get_native_delegate_pointer(self) -> int | None:
        """What the interpreter asks of a delegate."""
        return self._pointer
