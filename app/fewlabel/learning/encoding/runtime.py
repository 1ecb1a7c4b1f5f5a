"""The one place that imports ONNX Runtime, which sends telemetry unless it is told not to."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
GPUS = (CUDA, "DmlExecutionProvider")


def gpu_providers() -> list[str]:
    return [name for name in GPUS if name in _runtime().get_available_providers()]


def open_session(graph: Path) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    # Whole batches run side by side instead: that scales better, and no idle thread spins.
    options.intra_op_num_threads = 1
    # The optimiser would fuse Add and LayerNormalization into a much slower operator.
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4  # errors are raised anyway
    if not (gpus := gpu_providers()):
        return runtime.InferenceSession(graph, options, providers=[CPU])
    with redirect_stdout(sys.stderr):  # it prints why it falls back to the CPU
        if CUDA in gpus:
            # pip's cuDNN before the system's: PyTorch refuses to run beside an older one.
            runtime.preload_dlls()
        return runtime.InferenceSession(graph, options, providers=[*gpus, CPU])


def _runtime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at the import
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that had imported it already
    return onnxruntime
