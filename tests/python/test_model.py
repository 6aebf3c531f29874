import ast
import gc
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import netlift


def test_limits_are_set_by_name(digits_path):
    with pytest.raises(netlift.LoadError, match="past the limit of 5; raise it"):
        netlift.load(digits_path, limits={"nodes": 5})
    with pytest.raises(netlift.LoadError, match='did you mean "nodes"'):
        netlift.load(digits_path, limits={"node": 5})
    assert netlift.load(digits_path, limits={"nodes": 5000}).format == "keras"


def test_gives_the_frameworks_outputs_in_order(each_case):
    session = each_case.load(threads=1).session()
    for call in range(len(each_case.calls)):
        each_case.check(session.run(each_case.inputs(call)), call)


def test_run_starts_from_the_initial_state_and_a_session_carries_state(case):
    stream = case("keras-stateful/k3-stream")
    model = stream.load()
    session = model.session()
    session.run(stream.inputs(0))
    for _ in range(2):
        stream.check(model.run(stream.inputs(0)))
    stream.check(session.run(stream.inputs(1)), 1)
    session.reset()
    stream.check(session.run(stream.inputs(0)))


def test_takes_an_input_in_any_form(digits, pictures, tmp_path):
    np.savez(tmp_path / "saved.npz", picture=pictures)
    read_only = pictures.copy()
    read_only.flags.writeable = False
    misaligned = np.frombuffer(b"\0" + pictures.tobytes(), np.float32, offset=1).reshape(pictures.shape)
    expected = digits.run(pictures)["digit"]
    with np.load(tmp_path / "saved.npz") as archive:
        for form in (
            {"picture": pictures},
            archive,
            [pictures],
            list(pictures),
            pictures.tolist(),
            memoryview(pictures),
            read_only,
            misaligned,
            np.asfortranarray(pictures),
            np.repeat(pictures, 2, axis=0)[::2],
            *(pictures.astype(dtype) for dtype in (">f4", "f2", "f8", "u1", "i2", np.longlong)),
        ):
            np.testing.assert_array_equal(digits.run(form)["digit"], expected, strict=True)
    assert digits.run(pictures[0])["digit"].shape == (1, 10)
    assert digits.run(pictures[:0])["digit"].shape == (0, 10)


def test_takes_several_inputs_in_order(case):
    binary = case("tensorflow/binary")
    model = binary.load()
    binary.check(model.run([binary.inputs()[tensor.name] for tensor in model.inputs]))


def test_does_not_copy_a_contiguous_input(digits_path):
    model = netlift.load(digits_path, outputs="rescale")
    large = np.ones((4096, 8, 8, 1), np.float32)

    def numpy_bytes_for(array):
        tracemalloc.start()
        model.run(array)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert numpy_bytes_for(large) < large.nbytes / 100
    assert numpy_bytes_for(large[::-1]) >= large.nbytes


@pytest.mark.parametrize("rows", [1, 4096])
def test_outputs_outlive_later_runs_and_the_model(digits_path, rows):
    model = netlift.load(digits_path, outputs="rescale")
    inputs = [np.full((rows, 8, 8, 1), 255 * value, np.float32) for value in range(4)]
    references = sys.getrefcount(inputs[0])
    outputs = [model.run(array)["rescale"] for array in inputs]
    references_after = sys.getrefcount(inputs[0])
    assert references_after == references
    del model
    gc.collect()
    for value, output in enumerate(outputs):
        output += 1
        np.testing.assert_allclose(output, value + 1, rtol=1e-6)


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        (np.zeros((1, 8, 9, 1)), r'input "picture" must have the shape \[batch, 8, 8, 1\]'),
        ({"pictur": 0}, 'did you mean "picture"'),
        ({}, 'nothing was given for input "picture"'),
        ({0: 0}, "name must be a str"),
        (object(), "must hold numbers, but its dtype is object"),
        ("seven.png", "must hold numbers"),
        ([[1], [1, 2]], "is not an array|must hold numbers"),
        (np.zeros((1,) * 13), "at most 12 axes"),
        (np.full((1, 8, 8, 1), 1e300), "converting would change"),
    ],
)
def test_names_a_wrong_input(digits, inputs, words):
    with pytest.raises(netlift.InputError, match=f"^digits.keras: .*({words})") as caught:
        digits.run(inputs)
    assert isinstance(caught.value, ValueError)


def test_the_class_of_the_failed_call_catches_its_errors(case, digits_path, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent") as caught:
        netlift.load(tmp_path / "absent")
    assert isinstance(caught.value, netlift.Error)
    with pytest.raises(netlift.LoadError, match="cut short"):
        netlift.load(digits_path.read_bytes()[:5000])
    with pytest.raises(netlift.LoadError, match='did you mean "pool"'):
        netlift.load(digits_path, outputs=["pol"])
    custom = netlift.load(case("keras-custom/k3-class-h5").path)
    assert len(custom.unsupported) == 2
    with pytest.raises(netlift.UnsupportedError, match="Affine"):
        custom.run(np.zeros((1, 6, 4)))
    for options in ({"precision": "int8"}, {"threads": -1}):
        with pytest.raises(ValueError, match=next(iter(options))):
            netlift.load(digits_path, **options)


def test_applies_the_options(digits_path, digits, pictures):
    cut = netlift.load(digits_path, shapes={"pool": (None, 4, 4, 32)})
    assert cut.inputs == [netlift.TensorInfo("pool", np.dtype("float32"), (None, 4, 4, 32))]
    assert netlift.load(digits_path, shapes=(3, 8, 8, 1)).outputs[0].shape == (3, 10)
    exact, rounded = digits.run(pictures)["digit"], netlift.load(digits_path, precision="fp16").run(pictures)["digit"]
    assert 0 < np.abs(exact - rounded).max() < 0.01


def test_warns_of_what_the_reader_assumed(case):
    with pytest.warns(netlift.ModelWarning, match="no init net"):
        netlift.load((case("caffe2/nchw").folder / "predict_net.pb").read_bytes())


def test_inspects_as_the_command_does(digits, digits_path):
    command = Path(netlift.__file__).parents[2] / "netlift"
    assert digits.inspect() == json.loads(subprocess.check_output([command, "inspect", digits_path, "--json"]))


def test_a_layers_weights_are_those_that_it_computes_with(digits_path, pictures):
    model = netlift.load(digits_path, outputs=["flatten", "digit"])
    layer = model.layers[-1]
    assert (layer.name, layer.type, layer.settings["units"]) == ("digit", "Dense", 10)
    layer.weights["kernel"][:] = 0
    results = model.run(pictures)
    powers = np.exp(results["flatten"].astype(float) @ layer.weights["kernel"] + layer.weights["bias"])
    np.testing.assert_allclose(results["digit"], powers / powers.sum(axis=1, keepdims=True), atol=1e-5)


def test_each_binding_has_a_stub_with_the_same_names():
    stubs = Path(netlift.__file__).resolve().parent / "_native"

    def compare(bound, declared):
        nodes = {node.name: node for node in declared.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        assigned = {node.targets[0].id for node in declared.body if isinstance(node, ast.Assign)}
        final = {node.target.id for node in declared.body if ": Final[" in ast.unparse(node).partition("\n")[0]}
        assert {name for name in vars(bound) if not name.startswith("__")} == {*nodes, *assigned, *final}
        for name, node in nodes.items():
            if isinstance(node, ast.ClassDef):
                compare(getattr(bound, name), node)

    submodules = [name for name in sys.modules if name.startswith("netlift._native.")]
    assert submodules
    for name in submodules:
        compare(sys.modules[name], ast.parse((stubs / f"{name.rpartition('.')[2]}.pyi").read_text()))


def test_rounds_integers_for_a_float_input(digits):
    stamps = np.full((1, 8, 8, 1), 1700000001)
    assert np.array_equal(digits.run(stamps)["digit"], digits.run(stamps.astype("float32"))["digit"])
