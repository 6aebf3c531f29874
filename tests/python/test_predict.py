import io
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import netlift

# What Keras gives for seven.png, as examples/demo/train.py prints it.
SEVEN = pytest.approx(0.9998, abs=1e-4)

ROW = "type { tensor_type { elem_type: 7 shape { dim {} dim { dim_value: 1 } } } }"
SUBTRACT = f"""ir_version: 8 opset_import {{ version: 17 }} graph {{
  input {{ name: 'left' {ROW} }} input {{ name: 'right' {ROW} }} output {{ name: 'y' }}
  node {{ op_type: 'Sub' input: ['left', 'right'] output: 'y' }}
}}"""


@pytest.fixture
def seven(digits_path):
    return digits_path.with_name("seven.png")


@pytest.fixture
def subtract():
    """Takes two columns of int64."""
    return netlift.load(SUBTRACT.encode())


def test_takes_a_picture_in_any_form(digits, seven):
    content, image = seven.read_bytes(), Image.open(seven)
    array = np.asarray(image)[..., None]
    for form in (
        *(seven, str(seven), [seven], {"picture": seven}),
        *(content, bytearray(content), memoryview(content), io.BytesIO(content)),
        *(image, image.convert("RGB"), array, [array[None]], array.tolist()),
    ):
        prediction = digits.predict(form)
        assert list(prediction) == ["digit"]
        assert prediction["digit"].shape == (1, 10)
        assert prediction["digit"][0, 7] == SEVEN


def test_scores_each_picture_of_a_folder_or_a_list(digits, seven, tmp_path):
    Image.open(seven).save(tmp_path / "a.png")
    Image.open(seven).rotate(180).save(tmp_path / "b.png")
    files = sorted(tmp_path.iterdir())
    alone = np.concatenate([digits.predict(file)["digit"] for file in files])
    for form in (tmp_path, files, iter(files), [file.read_bytes() for file in files]):
        np.testing.assert_allclose(digits.predict(form)["digit"], alone, atol=1e-6)
    assert digits.predict(tmp_path).ids == {"file": ["a.png", "b.png"]}


def test_names_the_best_classes(digits, seven):
    assert digits.predict(seven).top(1) == [[(7, "7", SEVEN)]]
    prediction = digits.predict([seven, seven], labels=seven.with_name("labels.txt"), top=2)
    assert [[best.label for best in row] for row in prediction.top()] == [["seven", "nine"]] * 2
    assert pickle.loads(pickle.dumps(prediction)).labels == ["seven"] * 2
    assert digits.predict(seven, labels=range(10, 20)).labels == ["17"]
    with pytest.raises(netlift.InputError, match="no output named 'digits'"):
        prediction.top(output="digits")


def test_scales_a_picture_as_the_options_say(digits_path, seven):
    model = netlift.load(digits_path, outputs="rescale")
    pixels = np.float32(Image.open(seven))[None, ..., None]
    for options, expected in (
        ({"preprocess": "tf"}, pixels / 127.5 - 1),
        ({"mean": np.float32([5]), "scale": 1 / 3}, (pixels - 5) / 3),
    ):
        np.testing.assert_allclose(model.predict(seven, **options)["rescale"], expected / 255, atol=1e-6)


def test_reads_a_file_as_the_options_say(subtract):
    content = "né|b|c\n5|x|2\n".encode("utf-16")
    columns = {"left": "né", "right": [3]}
    prediction = subtract.predict(content, encoding="utf-16", separator="|", header=True, decimal=",", columns=columns)
    assert prediction["y"].tolist() == [[3]]


@pytest.mark.parametrize("dtype", ["int64", "Int64", "category", "object", "string"])
def test_feeds_inputs_from_the_columns_of_their_names_exactly(subtract, dtype):
    frame = pd.DataFrame({"right": [1, 2], "left": [2**60 + 2, 7]}).astype(dtype)
    assert subtract.predict(frame)["y"].tolist() == [[2**60 + 1], [5]]


def test_a_frame_gets_the_stored_columns_and_labels_and_keeps_its_ids(churn):
    frame = pd.DataFrame({"visits": 0.5, "id": pd.array([2**60 + 1, None]), "age": -1.25, "spend": 2})
    prediction = churn.predict(frame)
    assert prediction.labels == ["leave"] * 2
    assert prediction.ids == {"id": [str(2**60 + 1), ""]}


def test_warns_of_a_column_that_is_left_out(digits, pictures):
    frame = pd.DataFrame(pictures.reshape(-1, 64)).assign(day=pd.Timestamp("2020-01-01"))
    with pytest.warns(netlift.DataWarning, match='"day".*columns=') as caught:
        prediction = digits.predict(frame)
    assert caught[0].filename == __file__
    np.testing.assert_allclose(prediction["digit"], digits.run(pictures)["digit"], atol=1e-6)


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA])
def test_a_missing_value_is_refused_with_its_place(churn, gap):
    with pytest.raises(netlift.InputError, match='row 2, column "age"'):
        churn.predict(pd.DataFrame({"age": [1, gap], "spend": 0, "visits": 0}))


def test_keeps_ids_that_share_a_name_or_are_not_utf8(churn):
    frame = pd.DataFrame([[1, "a\udcff", 0, 0, 0]], columns=["id", "id", "age", "spend", "visits"], dtype=object)
    assert churn.predict(frame).ids == {"id": ["1"], "id#1": ["a\udcff"]}


@pytest.mark.parametrize("labels", [{1: "b", 0: "a"}, {"b": 1, "a": 0}])
def test_labels_in_a_dict_go_by_their_indices(churn, labels):
    best = churn.predict(pd.DataFrame({"age": [0], "spend": 0, "visits": 0}), labels=labels).top()[0]
    assert {one.index: one.label for one in best} == {0: "a", 1: "b"}


@pytest.mark.parametrize(("labels", "error"), [({"a", "b"}, TypeError), ({1: "a", 2: "b"}, netlift.InputError)])
def test_labels_whose_order_is_in_doubt_are_refused(churn, labels, error):
    with pytest.raises(error, match="labels"):
        churn.predict(np.zeros((1, 3)), labels=labels)


def test_a_pillow_image_is_turned_and_converted_as_its_file_is(digits, seven, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # The orientation: turn clockwise.
    Image.open(seven).rotate(90).convert("CMYK").save(path := tmp_path / "turned.jpg", exif=exif, quality=100)
    assert digits.predict(Image.open(path)).labels == digits.predict(path).labels == ["7"]


def test_too_few_sources_are_refused_with_how_to_name_them(subtract):
    with pytest.raises(netlift.InputError, match=r'source=\{"NAME": "FILE"\}'):
        subtract.predict(np.zeros((1, 1), int))


def test_a_series_is_refused_since_its_labels_would_be_ignored(churn):
    with pytest.raises(TypeError, match="to_frame"):
        churn.predict(pd.Series({"visits": 1, "age": 2, "spend": 3}))


def test_starts_from_the_initial_state(case):
    stream = case("keras-stateful/k3-stream")
    model = stream.load()
    for _ in range(2):
        stream.check(model.predict(stream.inputs()))


def test_threads_predict_at_once_and_the_method_pickles(digits, seven):
    with ThreadPoolExecutor(4) as pool:
        predictions = pool.map(pickle.loads(pickle.dumps(digits.predict)), [seven] * 40)
    assert [prediction.labels for prediction in predictions] == [["7"]] * 40


def test_releases_the_gil_and_stops_at_ctrl_c(churn):
    """The table comes through a pipe and never ends, and a Python thread writes it."""
    reading, writing = os.pipe()

    def write_rows():
        try:
            os.write(writing, b"age,spend,visits\n" + b"1,2,3\n" * 500_000)
            signal.raise_signal(signal.SIGINT)
            while True:
                os.write(writing, b"1,2,3\n" * 500)
        except BrokenPipeError:
            os.close(writing)

    writer = threading.Thread(target=write_rows)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    writer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            churn.predict(f"/dev/fd/{reading}")
    finally:
        os.close(reading)
        writer.join()
        signal.signal(signal.SIGINT, handler)
    assert len(churn.predict([[1, 2, 3]]).labels) == 1


def test_imports_neither_pandas_nor_pillow(digits_path, seven):
    program = "import sys, netlift; netlift.load(sys.argv[1]).predict(sys.argv[2]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, digits_path, seven], text=True).split()
    assert not {"pandas", "PIL"} & set(modules)
