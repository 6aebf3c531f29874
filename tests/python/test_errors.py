import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import netlift
from netlift import Dense, Trainer
from netlift._errors import make_error
from netlift._native import spell_option

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures"
DIGITS = ROOT / "examples/demo/digits.keras"
SEVEN = DIGITS.with_name("seven.png")
CUSTOM = FIXTURES / "keras-custom/k3-class-h5/model.h5"

KIND_CLASSES = {
    "bad_model": netlift.BadModelError,
    "unsupported": netlift.UnsupportedError,
    "bad_input": netlift.InputError,
    "limit": netlift.LimitError,
    "io": netlift.IoError,
    "internal": netlift.InternalError,
}
FLAG = re.compile(r"(?<![\w-])--[a-z]")


def load(source=DIGITS, **options):
    return netlift.load(source, **options)


@pytest.mark.parametrize(
    ("attempt", "kind", "also"),
    [
        (lambda: load(DIGITS.read_bytes()[:5000]), "bad_model", [netlift.LoadError]),
        (lambda: load("absent"), "io", [netlift.ModelNotFoundError, netlift.LoadError, FileNotFoundError]),
        (lambda: load(limits={"nodes": 5}), "limit", [netlift.LoadError]),
        (lambda: load(outputs="pol"), "bad_input", [netlift.LoadError, ValueError]),
        (lambda: load(CUSTOM).session(), "unsupported", [NotImplementedError]),
        (lambda: load().run(np.zeros(3)), "bad_input", [ValueError]),
        (lambda: load(limits={"memory": 1 << 20}).run(np.zeros((9999, 8, 8, 1))), "limit", [netlift.InputError]),
        (lambda: load().predict("absent.png"), "io", [FileNotFoundError]),
        (lambda: load().predict(SEVEN.read_bytes()[:60]), "bad_input", []),
        (lambda: netlift.convert(CUSTOM, "model.onnx"), "unsupported", [netlift.ConversionError]),
        (lambda: netlift.convert(DIGITS, "model.onnx", opset=3), "bad_input", [netlift.ConversionError]),
        (lambda: netlift.LatencyTable.load("absent"), "io", [netlift.LatencyError, OSError]),
        (lambda: netlift.Store("absent.db").list(), "io", [netlift.StoreError]),
        (lambda: Trainer(4, [Dense(0)]), "bad_input", [netlift.TrainingError]),
    ],
)
def test_an_error_has_the_class_of_its_kind_and_of_its_call(attempt, kind, also, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(KIND_CLASSES[kind]) as caught:
        attempt()
    assert caught.value.kind == kind
    assert all(isinstance(caught.value, each) for each in also)


@pytest.mark.parametrize("kind", KIND_CLASSES)
@pytest.mark.parametrize("call", [netlift.Error, netlift.LoadError, netlift.InputError, netlift.StoreError])
@pytest.mark.parametrize("message", ["why", "a: No such file or directory"])
def test_every_error_pickles(kind, call, message):
    error = make_error(kind, message, call)
    error.job = 7
    again = pickle.loads(pickle.dumps(error))
    assert (type(again), str(again), again.kind, again.job) == (type(error), message, kind, 7)
    assert isinstance(again, call)


@pytest.mark.filterwarnings("ignore::netlift.ModelWarning")
@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: load(limits={"nodes": 5}), 'limits={"nodes": N}'),
        (lambda: load(signature="x"), "signature="),
        (lambda: load(keras_backend="x"), "keras_backend="),
        (lambda: load(CUSTOM).session(), 'replace={"affine": "EXPRESSION"}'),
        (lambda: load(FIXTURES / "onnx/residual/model.onnx", weights=DIGITS), "weights="),
        (lambda: load(FIXTURES / "tensorflow/windows/model.pb", replace={"a": "x"}), 'shapes={"NAME": ...}'),
        (lambda: load((FIXTURES / "caffe2/nchw/predict_net.pb").read_bytes()).session(), "weights="),
        (lambda: load().predict(b"1,2\n3,4\n"), "columns="),
        (lambda: load().predict("1,2\n".encode("utf-16")), 'encoding="utf-16'),
        (lambda: load().predict(b"2019,2020\n1,2\n"), "header=True"),
        (lambda: load().predict(np.zeros((8, 8, 1)), preprocess="tf"), "preprocess="),
        (lambda: load().predict(SEVEN, resize="cubic"), "resize="),
        (lambda: load(replace={"rescale": "x"}).predict(SEVEN), 'preprocess="none"'),
        (lambda: netlift.convert(DIGITS, "model", to="paddle", opset=13), "opset="),
        (lambda: netlift.convert(DIGITS, "model.onnx", tolerance=-1), "tolerance="),
        (lambda: netlift.view(DIGITS, color="predicted"), "table="),
    ],
)
def test_a_message_names_an_option_by_its_keyword(attempt, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(netlift.Error, match=re.escape(words)) as caught:
        attempt()
    assert not FLAG.search(str(caught.value))


@pytest.mark.filterwarnings("ignore::netlift.ModelWarning")
def test_no_flag_is_in_what_a_model_says_when_it_gets_no_options(each_case):
    said = []
    try:
        model = load(each_case.path)
        said += [*model.notes, *model.unsupported]
        model.predict(SEVEN)
    except netlift.Error as error:
        said.append(str(error))
    assert not FLAG.search("\n".join(said))


def library_sources():
    return [file.read_text() for pattern in ("*.cpp", "*.h") for file in (ROOT / "src").rglob(pattern)]


def test_no_string_in_the_library_holds_a_flag():
    code = re.sub(r"(?m)^\s*//.*", "", "\n".join(library_sources()))
    strings = re.findall(r'"(?:[^"\\\n]|\\.)*"', code.replace("'\"'", ""))
    # One message gives another project's command.
    assert [string for string in strings if FLAG.search(string) and "tf2onnx" not in string] == []


def test_each_option_that_the_library_names_is_a_keyword():
    functions = (netlift.load, netlift.Model.predict, netlift.convert, netlift.view, Trainer, Trainer.fit)
    keywords = {name for function in functions for name in inspect.signature(function).parameters}
    named = {name for source in library_sources() for name in re.findall(r'\boption\(\s*"(\w+)"', source)}
    assert {"shapes", "replacements", "preprocess"} <= named
    # These are about saving results, which Python leaves to its caller.
    named -= {"range", "exact_text"}
    assert {spell_option(name, "", "").removesuffix("=") for name in named} - keywords == set()
