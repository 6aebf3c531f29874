"""The onnx package's backend node tests, run through the netlift command."""

import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from comparison import NETLIFT, REFUSED
from numpy.typing import NDArray
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.test_case import TestCase

ELEMENT_TYPES = {
    *(TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE, TensorProto.COMPLEX64),
    *(TensorProto.INT8, TensorProto.INT16, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL),
    *(TensorProto.UINT8, TensorProto.UINT16, TensorProto.UINT32, TensorProto.UINT64),
}

# The package's own runner allows bfloat16 an error of two units in the last place.
BFLOAT16_RTOL = 2**-6

# Their stored outputs have 1.9e-7 where the answer is 0, which is past their own tolerance of 1e-7.
NOISY = {"test_dft_inverse", "test_dft_inverse_opset19"}

# ONNX Runtime misses these tests' stored outputs, and netlift is held to its answers instead. The first counts the
# overhang of a last window in a mean. The other twelve spell out log(1 + tiny), whose sum rounds to 1 in their dtype.
DISPUTED = re.compile(
    "test_(averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
    "|logsoftmax_small_log_probability_float(32|64)_axis_(0|1|-1)_expanded(_ver18)?)$"
)

# These store one draw of NumPy's generator, which no runtime repeats. Any zeros and ones of that dtype and shape pass.
RANDOM = re.compile("test_bernoulli")


def inverse_dft(parts: NDArray[Any]) -> NDArray[Any]:
    """What the noisy tests compute, in double precision."""
    signal = np.fft.ifft(parts.astype(float) @ [1, 1j], axis=1)
    return np.stack([signal.real, signal.imag], -1).astype(np.float32)


def model_of(test: TestCase) -> onnx.ModelProto:
    assert test.model is not None
    return test.model


def is_plain(value: onnx.ValueInfoProto) -> bool:
    return value.type.tensor_type.elem_type in ELEMENT_TYPES


def is_in_scope(test: TestCase) -> bool:
    """True if it takes and gives only plain tensors of netlift's element types."""
    graph = model_of(test).graph
    return all(map(is_plain, [*graph.input, *graph.output]))


def arrays(values: Sequence[onnx.ValueInfoProto], data: Sequence[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    """The values that an .npy file can hold. bfloat16 travels as float32."""
    for value, datum in zip(values, data, strict=True):
        if is_plain(value) or (value.type.HasField("optional_type") and isinstance(datum, np.ndarray)):
            array = numpy_helper.to_array(datum) if isinstance(datum, TensorProto) else np.asarray(datum)
            yield value.name, array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def assert_matches(test: TestCase, got: Mapping[str, NDArray[Any]], outputs: Sequence[Any]) -> None:
    graph = model_of(test).graph
    expected = dict(arrays(graph.output, outputs))
    assert list(got) == list(expected) == [output.name for output in graph.output]
    for output in graph.output:
        name, array = output.name, expected[output.name]
        if RANDOM.match(test.name):
            np.testing.assert_array_equal(got[name], (got[name] != 0).astype(array.dtype), strict=True)
            assert got[name].shape == array.shape
        elif array.dtype.kind in "fc":
            is_bfloat16 = output.type.tensor_type.elem_type == TensorProto.BFLOAT16
            rtol = max(test.rtol, BFLOAT16_RTOL) if is_bfloat16 else test.rtol
            np.testing.assert_allclose(got[name], array, rtol, test.atol, err_msg=name, strict=True)
        else:
            np.testing.assert_array_equal(got[name], array, err_msg=name, strict=True)


def refusal_of(test: TestCase, flags: Sequence[str], scratch: Path) -> str | None:
    """netlift's message if it refuses, and None if it is right. Fails if it is wrong or crashes."""
    model, result = scratch / "model.onnx", scratch / "outputs.npz"
    onnx.save(model_of(test), model)
    assert test.data_sets
    for inputs, outputs in test.data_sets:
        given = dict(arrays(model_of(test).graph.input, inputs))
        command = [str(NETLIFT), "run", str(model), "--save", str(result), *flags]
        for index, (name, array) in enumerate(given.items()):
            np.save(scratch / f"{index}.npy", array)
            command += ["--input", f"{name}={scratch / f'{index}.npy'}"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
        if done.returncode == REFUSED:
            return done.stderr.replace(str(model), "").strip()
        assert done.returncode == 0, f"exit status {done.returncode}: {done.stderr}"
        with np.load(result) as got:
            try:
                assert_matches(test, got, [inverse_dft(given["x"])] if test.name in NOISY else outputs)
            except AssertionError:
                if not DISPUTED.match(test.name):
                    raise
                assert_matches(test, got, onnxruntime.InferenceSession(model).run(None, given))
    return None
