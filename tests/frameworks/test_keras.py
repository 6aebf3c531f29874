import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from case_cache import case_folders, suite_folder
from comparison import RefusedError, assert_agrees, read_case

ABSTRACT = {"AbstractRNNCell", "InputLayer", "Layer", "Wrapper"}
RUN_FOREIGN_CODE = {"FlaxLayer", "JaxLayer", "Lambda", "TFSMLayer", "TorchModuleWrapper"}
NOT_ON_NUMERIC_TENSORS = {"DenseFeatures", "MaxNumBoundingBoxes", "StringLookup", "TextVectorization"}
FAILS_IN_A_MODEL = {"Equalization"}  # Keras 3.15 takes its output for its input, and reports a cycle.


def each_case(suite):
    return pytest.mark.parametrize("folder", case_folders(suite), ids=lambda folder: folder.name)


@each_case("applications")
def test_application_agrees_with_keras(folder, tmp_path):
    assert_agrees(folder, tmp_path)


@pytest.mark.parametrize("flags", [[], ["--reference"]], ids=["fast", "reference"])
@each_case("random")
def test_random_model_agrees_with_keras(folder, flags, tmp_path):
    assert_agrees(folder, tmp_path, flags)


@each_case("optional")
def test_data_preparation_layer_is_right_or_refused(folder, tmp_path):
    try:
        assert_agrees(folder, tmp_path)
    except RefusedError as refusal:
        pytest.skip(str(refusal))


@pytest.mark.parametrize("generation", ["k2", "k3"])
def test_models_reach_every_numeric_layer_class(generation):
    folders = case_folders("random") + case_folders("optional")
    reached = {name for folder in folders if folder.name.startswith(generation) for name in read_case(folder)["ops"]}
    built_in = set(json.loads((suite_folder("random") / f"{generation}-layers.json").read_text()))
    assert built_in - reached - ABSTRACT - RUN_FOREIGN_CODE - NOT_ON_NUMERIC_TENSORS - FAILS_IN_A_MODEL == set()


@each_case("random")
def test_weights_as_madlib_keeps_them_are_right_or_refused(folder, tmp_path):
    from keras_models.case import CONTAINERS, load  # Only this test needs Keras itself.

    case = read_case(folder)
    files = {key: case[key] for key in ("model", "weights") if key in case}
    container = next(name for name, known in CONTAINERS.items() if known == files)
    model = load(int(folder.name[1]), container, folder)
    if not model.weights or any(array.dtype == np.float64 for array in model.get_weights()):
        pytest.skip("it has no weights that float32 holds")
    joined = Path(shutil.copytree(folder, tmp_path / "joined"))
    (joined / "arch").write_text(model.to_json())
    np.concatenate([array.ravel() for array in model.get_weights()]).astype(np.float32).tofile(joined / "weights")
    (joined / "case.json").write_text(json.dumps(case | {"model": "arch", "weights": "weights"}))
    assert_agrees(joined, tmp_path)
