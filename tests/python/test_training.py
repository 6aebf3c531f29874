import json
import os
import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import netlift
from netlift import Dense, Parameter, Trainer

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
X = np.random.default_rng(0).normal(size=(60, 4))
CLASSES = (X[:, 0] > X[:, 1]).astype(int)


@pytest.mark.parametrize(
    ("name", "optimizer"),
    [
        ("nesterov", netlift.SGD(0.05, momentum=0.9, nesterov=True)),
        ("adagrad", netlift.Adagrad(0.1)),
        ("tuned_adam", netlift.Adam(0.02, beta1=0.7, beta2=0.9, epsilon=1e-2)),
    ],
)
def test_ten_steps_are_those_of_keras(name, optimizer):
    saved = np.load(FIXTURES / "training" / "keras.npz")
    layers = [
        Dense(
            len(saved[f"bias{index}"]),
            activation,
            transposed=True,
            weight=Parameter(saved[f"weight{index}"], l1=0.02, optimizer=optimizer),
            bias=Parameter(saved[f"bias{index}"], l2=0.05, optimizer=optimizer),
        )
        for index, activation in enumerate(["tanh", "softmax"])
    ]
    trainer = Trainer(6, layers)
    losses = [trainer.step(*batch).loss for batch in zip(saved["inputs"], saved["classes"], strict=True)]
    found = np.concatenate([losses, *(array.ravel() for layer in trainer.weights() for array in layer)])
    np.testing.assert_allclose(found, saved[f"{name}-l1-tanh-classes"], atol=1e-5)


def test_every_option_of_a_layer_reaches_the_model():
    weight = Parameter(netlift.Uniform(1, 3), clip=netlift.Clip(maximum=2))
    first = Dense(5, name="first", axis=-1, max_elements=8, weight=weight, bias=Parameter(0.5))
    last = Dense(2, axis=2, transposed=True, weight=Parameter(netlift.Normal(9, 0)), bias=None)
    trainer = Trainer((None, 4), [first, last])
    (stored, _), (_, no_bias) = trainer.weights()
    assert stored.max() > 2 and no_bias is None
    model = trainer.model()
    assert [array.shape for array in model.layers[0].weights.values()][::2] == [(2, 4), (2, 4), (1, 4)]
    x = X.reshape(6, 10, 4)
    expected = (x @ stored.clip(max=2).T + 0.5) @ np.full((5, 2), 9)
    np.testing.assert_allclose(model.run(x)["dense"], expected, atol=1e-3)
    gradient = trainer.gradients(x, np.zeros((6, 10, 2)))[0].weight
    np.testing.assert_array_equal(gradient == 0, stored > 2)


def test_fit_reports_progress_and_the_model_is_saved_with_its_labels(tmp_path):
    trainer = Trainer(4, [Dense(2, "softmax")], optimizer=netlift.Adam(0.1), labels=["low", "high"], standardize=True)
    seen = []
    history = trainer.fit(X, CLASSES, epochs=9, validation_split=0.25, progress=lambda *now: seen.append(now))
    assert [(epoch, metrics) for epoch, share, metrics in seen if share == 1] == list(enumerate(history.epochs, 1))
    assert len(history.held_out) == 15
    assert history.epochs[-1].validation == trainer.evaluate(X[history.held_out], CLASSES[history.held_out])
    netlift.convert(trainer.model("fp16"), tmp_path / "model.onnx")
    saved = netlift.load(tmp_path / "model.onnx")
    assert json.loads(saved.metadata["netlift.labels"]) == ["low", "high"]
    assert np.mean(saved.run(X)["dense"].argmax(axis=1) == CLASSES) > 0.9
    with pytest.raises(netlift.Error, match="not read from files"):
        pickle.dumps(trainer.model())


def test_a_head_takes_inputs_or_their_features():
    base = netlift.load(ROOT / "examples/demo/digits.keras")
    pictures = np.random.default_rng(0).integers(256, size=(5, 8, 8, 1))
    head = Dense(50, "softmax", sampled_softmax=netlift.SampledSoftmax(5, "log_uniform"))
    one, other = (Trainer(base, [head], tensor="pool") for _ in range(2))
    assert one.tensor.shape == (None, 4, 4, 32)
    assert one.fit(pictures, range(5)) == other.fit(other.features({"picture": pictures}), range(5))
    assert one.model().run(pictures)["dense"].shape == (5, 50)


def test_an_exception_in_progress_stops_the_training():
    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Trainer(4, [Dense(1)]).fit(X, CLASSES, epochs=10**9, progress=stop)


def test_threads_that_share_a_trainer_step_one_at_a_time():
    shared, alone = (Trainer(4, [Dense(64, "relu"), Dense(1)]) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        losses = list(pool.map(lambda _: shared.step(X, CLASSES).loss, range(40)))
    assert sorted(losses) == sorted(alone.step(X, CLASSES).loss for _ in range(40))


@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda: Trainer(4, [Dense(2, weight=Parameter(clip=netlift.Clip()))]), netlift.TrainingError, "a minimum"),
        (lambda: Trainer(4, [Dense(2.5)]), TypeError, "outputs cannot be 2.5"),
        (lambda: Trainer(4, [2]), TypeError, "netlift.Dense"),
        (lambda: Trainer(4, [Dense(2)], optimizer="adam"), TypeError, "netlift.Adam"),
        (lambda: Trainer(4, [Dense(2)], loss="mse"), ValueError, "squared_error"),
        (lambda: Trainer(4, [Dense(1)]).fit(X, ["a"] * 60), netlift.TrainingError, "targets"),
        (lambda: Trainer(4, [Dense(1)], optimizer=netlift.SGD(50)).fit(X, CLASSES), netlift.TrainingError, "diverged"),
    ],
)
def test_an_error_names_the_wrong_argument(attempt, error, words):
    with pytest.raises(error, match=words):
        attempt()


@pytest.fixture(scope="module")
def image_field():
    return runpy.run_path(str(ROOT / "examples/image_field.py"))


def test_the_example_renders_the_field_that_it_fitted(image_field, tmp_path):
    rows, columns = np.indices((16, 24))
    image = np.stack([1 + rows / 2, 0.1 + columns / 24, 1.5 + np.sin(rows / 3 + columns / 4)], axis=-1)
    np.save(tmp_path / "in.npy", image)
    image_field["main"](["fit", str(tmp_path / "in.npy"), str(tmp_path), "--epochs", "800", "--layer-size", "32"])
    image_field["main"](["render", *(str(tmp_path / name) for name in ("field.onnx", "nif_metadata.txt", "out.npy"))])
    assert np.abs(np.load(tmp_path / "out.npy") / image - 1).mean() < 0.05


def test_the_example_reads_a_field_without_tone_mapping_as_pixel_values(image_field, tmp_path):
    # Graphcore's trainer leaves 8-bit pictures at 0 to 255, and may leave places unencoded.
    layer = Dense(3, weight=Parameter([[1, 0], [0, 0], [0, 0]]), bias=Parameter(0))
    netlift.convert(Trainer(2, [layer]).model(), tmp_path / "field.onnx")
    coding = {"log_tone_map": False, "max": 510, "mean": [0, 51, 255]}
    metadata = {"original_image_shape": [2, 1, 3], "embedding_dimension": 0, "encode_params": coding}
    (tmp_path / "meta.txt").write_text(json.dumps(metadata))
    image_field["main"](["render", *(str(tmp_path / name) for name in ("field.onnx", "meta.txt", "out.npy"))])
    np.testing.assert_allclose(np.load(tmp_path / "out.npy") ** (1 / 2.2), [[[1, 0.2, 0]], [[1, 0.2, 1]]], atol=1e-6)


def test_the_example_decodes_a_field_as_keras_does(image_field):
    case = Path(os.environ.get("PUBLIC_CASES") or ROOT.parent / "shared/cases") / "keras/gen-nif-float16"
    if not case.exists():
        pytest.skip("the public cases are not beside this checkout")
    metadata = json.loads((case / "nif_metadata.txt").read_text())
    found = image_field["colours_at"](netlift.load(case / "converted.hdf5"), metadata, np.load(case / "uv.npy"))
    expected = np.load(case / "decoded_bgr.npy")
    tolerance = json.loads((case / "case.json").read_text())["tolerance"]
    assert np.abs(found - expected).max() <= tolerance * expected.max()
