"""A model with its inputs, and the code that saves it as a case folder."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

Array = NDArray[Any]
IR_VERSION = 10


def normal(*shape: int, salt: int = 0) -> Array:
    """The same float32 values for one shape and salt."""
    generator = np.random.default_rng(zlib.crc32(repr((shape, salt)).encode()))
    return np.asarray(generator.standard_normal(shape), np.float32)


@dataclass
class Stored:
    """An operand that is an initializer and not an input."""

    values: Array


def weights(*shape: int, salt: int = 1) -> Stored:
    return Stored(normal(*shape, salt=salt) / 2)


def integers(*values: int) -> Stored:
    return Stored(np.array(values, np.int64))


def floats(*values: float) -> Stored:
    return Stored(np.array(values, np.float32))


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    calls: Sequence[Mapping[str, Array]]
    tolerance: float = 1e-4
    # ONNX's reference evaluator gives the answers, for dtypes and values that ONNX Runtime lacks or gets wrong.
    by_reference: bool = False

    def declaring(self, what: str) -> "Case":
        """The same case with inputs of which only the `rank` or the `dtype` is declared."""
        model = onnx.ModelProto.FromString(self.model.SerializeToString())
        for value in model.graph.input:
            for dim in value.type.tensor_type.shape.dim:
                dim.Clear()
            if what == "dtype":
                value.type.tensor_type.ClearField("shape")
        return Case(self.name, model, self.calls, self.tolerance)

    def write(self, folder: Path, external: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        model = onnx.ModelProto.FromString(self.model.SerializeToString())
        onnx.save(
            model, folder / "model.onnx", save_as_external_data=external, location="weights.bin", size_threshold=64
        )
        write_answers(folder, self.calls, self.tolerance, self.by_reference)


def runtime_session(file: str | bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(file, options)


def write_answers(
    folder: Path, calls: Sequence[Mapping[str, Array]], tolerance: float = 1e-4, by_reference: bool = False
) -> None:
    """Completes the case folder around model.onnx with what ONNX Runtime makes of each call."""
    model = str(folder / "model.onnx")
    session = ReferenceEvaluator(model) if by_reference else runtime_session(model)

    def saved(stem: str, arrays: Mapping[str, Array]) -> dict[str, str]:
        files = {name: f"{stem}_{index}.npy" for index, name in enumerate(arrays)}
        for name, file in files.items():
            np.save(folder / file, arrays[name])
        return files

    names = session.output_names if by_reference else [output.name for output in session.get_outputs()]
    files = [
        {
            "inputs": saved(f"in{number}", inputs),
            "outputs": saved(f"out{number}", dict(zip(names, session.run(None, dict(inputs)), strict=True))),
        }
        for number, inputs in enumerate(calls)
    ]
    reference = f"onnx {onnx.__version__}" if by_reference else f"ONNX Runtime {onnxruntime.__version__}"
    case = {"model": "model.onnx", "tolerance": tolerance, "reference": reference}
    (folder / "case.json").write_text(
        json.dumps(case | files[0] | ({"calls": files} if files[1:] else {}), indent=1) + "\n"
    )


def single(op: str, opset: int, *operands: Array | Stored | None, outputs: int = 1, **attributes: Any) -> Case:
    """A model of one node. An operator of another domain is named after it: `com.microsoft.Gelu`."""
    domain, _, op = op.rpartition(".")
    names = ["" if operand is None else f"x{index}" for index, operand in enumerate(operands)]
    named = list(zip(names, operands, strict=True))
    inputs = {name: operand for name, operand in named if isinstance(operand, np.ndarray)}
    results = [f"y{index}" for index in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, domain=domain, **attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in results],
        [numpy_helper.from_array(operand.values, name) for name, operand in named if isinstance(operand, Stored)],
    )
    imports = [helper.make_opsetid("", opset)] + ([helper.make_opsetid(domain, 1)] if domain else [])
    model = helper.make_model(graph, opset_imports=imports, ir_version=IR_VERSION)
    settings = ",".join(f"{key}={value}" for key, value in attributes.items()).replace(" ", "")
    return Case(f"{op}-{opset}-{settings}", model, [inputs])


def parsed(name: str, opset: int, text: str, *calls: Mapping[str, Array], **stored: Stored) -> Case:
    """A model in ONNX's text syntax, whose functions are in the domain `local`."""
    model = onnx.parser.parse_model(f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}, "local": 1]>\n{text}')
    model.graph.initializer.extend(numpy_helper.from_array(value.values, key) for key, value in stored.items())
    return Case(name, model, calls)
