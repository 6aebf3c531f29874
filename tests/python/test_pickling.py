import copy
import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import netlift


def test_every_model_unpickles_without_its_files(each_case, tmp_path):
    moved = type(each_case)(shutil.copytree(each_case.folder, tmp_path / "case"))
    pickled = pickle.dumps(moved.load(threads=1))
    shutil.rmtree(moved.folder)
    twice = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    each_case.check(twice.run(each_case.inputs()))


def test_keeps_the_options_and_survives_a_change_of_folder(digits_path, pictures, tmp_path, monkeypatch):
    monkeypatch.chdir(digits_path.parent)
    model = netlift.load("digits.keras", outputs=["pool"], shapes=(64, 8, 8, 1), precision="fp16", threads=1)
    monkeypatch.chdir(tmp_path)
    assert model.paths == [digits_path]
    again = pickle.loads(pickle.dumps(model))
    assert (again.name, again.inspect()) == (model.name, model.inspect())
    np.testing.assert_array_equal(again.run(pictures)["pool"], model.run(pictures)["pool"])


def test_keeps_the_keras_version_and_backend(case):
    model = case("keras/k2-sequential-h5").load(keras_version="2.1.6", keras_backend="theano")
    assert "Keras 2.1.6 on Theano" in str(pickle.loads(pickle.dumps(model)).inspect())


def test_a_model_and_its_errors_reach_another_process(digits, pictures):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        there = pool.submit(digits.run, pictures).result()
        with pytest.raises(netlift.InputError, match="must have the shape"):
            pool.submit(digits.run, 0).result()
    np.testing.assert_array_equal(there["digit"], digits.run(pictures)["digit"])


def test_keeps_the_loaded_version_of_a_replaced_file(case, tmp_path):
    folder = shutil.copytree(case("onnx/encoder").folder, tmp_path / "encoder")
    model = netlift.load(folder / "model.onnx")
    loaded = (folder / "weights.bin").read_bytes()
    (folder / "new.bin").write_bytes(loaded[::-1])
    (folder / "new.bin").replace(folder / "weights.bin")
    assert pickle.loads(pickle.dumps(model)).read_files().contents["weights.bin"] == loaded
    assert copy.deepcopy(model) is model


def test_refuses_a_damaged_or_newer_pickle(digits):
    damaged = bytearray(pickle.dumps(digits))
    damaged[len(damaged) // 2] ^= 1
    with pytest.raises(netlift.LoadError, match="checksum does not match"):
        pickle.loads(damaged)
    restore, _ = digits.__reduce__()
    with pytest.raises(netlift.LoadError, match="format 2, by a newer netlift"):
        restore(2, "whatever it holds")


def test_loads_from_memory(case):
    two_files = case("keras/k3-sequential-json")
    files = two_files.load().read_files()
    buffers = {name: bytearray(content) for name, content in files.contents.items()}
    model = netlift.load(buffers, weights=files.weights)
    for buffer in buffers.values():
        buffer.clear()
    one_file = case("onnx/residual")
    from_bytes = netlift.load(one_file.path.read_bytes())
    for known, loaded in ((two_files, model), (two_files, netlift.load(files)), (one_file, from_bytes)):
        known.check(pickle.loads(pickle.dumps(loaded)).run(known.inputs()))
        assert loaded.paths == []
