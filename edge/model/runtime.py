"""A model, checked and ready to run."""

import threading
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from edge.model.file import ModelError, ModelFile, parse_model_file, read_model_file
from edge.model.graph import Graph


class Model:
    """Runs on the calling thread. Separate models run side by side; threads that share one take turns."""

    def __init__(self, file: ModelFile) -> None:
        self.info = file.info
        self.name = file.name
        self._graph = _checked_graph(file)
        self._running = threading.Lock()
        self.input_shape = self._graph.input.shape
        self._long_axes = tuple(length for length in self.input_shape if length != 1)
        self.output_shape = self._graph.output.shape[:2]

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Raises ModelError for a file that is missing, damaged or foreign, or gives wrong answers here."""
        return cls(read_model_file(Path(path)))

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(parse_model_file(content))

    def run(self, features: NDArray[np.floating]) -> NDArray[np.float32]:
        """The lengths of the output capsules, from 0 to 1, shaped [batch, capsule].

        `features` has `input_shape`, but for axes of length 1. Values beyond an int8 input's range saturate.
        """
        if features.squeeze().shape != self._long_axes:
            raise ModelError(f"{self.name} takes features shaped {self.input_shape}, not {features.shape}.")
        try:
            with self._running:
                capsules = self._graph.evaluate(features).reshape(*self.output_shape, -1)
        except FloatingPointError as error:
            raise ModelError(
                f"{self.name} cannot score features that are not numbers. Check the signal."
            ) from error
        # A portable model gives the lengths themselves, as capsules of one element.
        # Rounding can take a length just past 1.
        lengths: NDArray[np.float32] = np.minimum(np.sqrt(np.add.reduce(capsules * capsules, -1)), 1)
        return lengths


def _checked_graph(file: ModelFile) -> Graph:
    remedy = "Export it again, or install the release of edge-diag that exported it."
    try:
        graph = Graph(file.content)
        answers_rightly = file.known_answer.holds_for(graph)
    except (ValueError, RuntimeError) as error:
        reason = " ".join(str(error).split())
        raise ModelError(
            f"{file.origin}: the TFLite runtime refuses the model ({reason}). {remedy}"
        ) from error
    if not answers_rightly:
        raise ModelError(
            f"{file.origin}: the model fails its self-test here, so its results could not be trusted. "
            "Reinstall edge-diag, with ai-edge-litert 1.4 to 2.4 or tflite-runtime 2.14."
        )
    return graph
