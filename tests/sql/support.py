import json
import os
import subprocess
from pathlib import Path
from types import EllipsisType
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("NETLIFT_BUILD", ROOT / "build")).resolve()
FIXTURES = ROOT / "tests" / "fixtures"

HOSTILE_NAMES = ["x'); DROP TABLE netlift_models; --", 'a"b\\c%s$1 $$', "modèle 模型", "me@example.org", "../up"]


class Case:
    """A model that a real framework saved, with that framework's outputs."""

    def __init__(self, name: str | Path) -> None:
        self.folder = FIXTURES / name
        self.json = json.loads((self.folder / "case.json").read_text())
        self.path = self.folder / self.json["model"]
        self.weights = self.folder / self.json["weights"] if "weights" in self.json else None
        call = self.json.get("calls", [self.json])[0]
        self.input_files = {name: self.folder / file for name, file in call["inputs"].items()}
        self.output_files = {name: self.folder / file for name, file in call["outputs"].items()}
        self.inputs = {name: np.load(file) for name, file in self.input_files.items()}
        self.outputs = {name: np.load(file) for name, file in self.output_files.items()}
        self.x, self.y = next(iter(self.inputs.values())), next(iter(self.outputs.values()))

    def words(self) -> list[str | Path]:
        """The arguments that give this model to a command."""
        words: list[str | Path] = [self.path, *(["--weights", self.weights] if self.weights else [])]
        words += [f"--replace={layer}={expression}" for layer, expression in self.json.get("replace", {}).items()]
        return words + [f"--output={name}" for name in self.outputs if self.json.get("select_outputs")]

    def input_words(self) -> list[str]:
        return [f"--input={name}={file}" for name, file in self.input_files.items()]

    def check_words(self) -> list[str]:
        return self.input_words() + [f"--expect={name}={file}" for name, file in self.output_files.items()]

    def named_inputs(self, row: int | EllipsisType = ...) -> str:
        return json.dumps({name: values[row].tolist() for name, values in self.inputs.items()})

    def check_named(self, answer: dict[str, Any], row: int | EllipsisType = ...) -> None:
        assert answer.keys() == self.outputs.keys()
        for name, values in self.outputs.items():
            assert_close(answer[name], values[row])


CLASSIFIER = Case("madlib/tf114-classifier")
OTHER_CLASSIFIER = Case("madlib/k224-classifier")
HEADS = Case("madlib/tf114-heads")
NESTED = Case("madlib/tf114-nested")
PICTURES = Case("keras/k2-sequential-h5")
LAMBDAS = Case("keras-custom/k2-lambda-h5")
STATEFUL = Case("keras-stateful/k3-stream")

# A GraphDef that gives each int64 modulo 1000.
BUCKET = b"""
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } }
       attr { key: "shape" value { shape { dim { size: -1 } } } } }
node { name: "n" op: "Const" attr { key: "value" value { tensor { dtype: DT_INT64 int64_val: 1000 } } } }
node { name: "y" op: "FloorMod" input: "x" input: "n" }
"""

EVERY_FORMAT = [
    "keras/k3-sequential-archive",
    "keras/k2-sequential-json",
    "keras-custom/k2-lambda-h5",
    "tensorflow/checkpoint",
    "tensorflow/saved-model-text",
    "paddle2/protobuf-convolution",
    "paddle3/json-lstm",
    "caffe2/nchw",
    "onnx/encoder",
]


def assert_close(got: Any, expected: Any) -> None:
    expected = np.asarray(expected, float)
    np.testing.assert_allclose(np.asarray(got, float), expected, 0, 1e-4 * np.abs(expected).max(), strict=True)


def damaged_hdf5(fault: str) -> bytes:
    """A wrong size in the heap of strings, on which libhdf5 1.10 does what `fault` says.

    Whether its stray read crashes depends on the memory nearby, so a refusal may have any wording.
    """
    content = bytearray(PICTURES.path.read_bytes())
    place, size = {"crashes": (2072, 0xFF000000), "hangs": (5576, 0)}[fault]
    content[place : place + 4] = size.to_bytes(4, "little")
    return bytes(content)


def command_line(*words: object) -> list[str]:
    return [str(BUILD / "netlift"), *map(str, words)]


def netlift(*words: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command_line(*words), capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


def refusal(*words: object) -> str:
    return netlift(*words, status=2).stderr


def answer(*words: object) -> Any:
    return json.loads(netlift(*words, "--json").stdout)


class Database:
    """A new database, with a connection that commits each statement."""

    def __init__(self, place: str | Path, connection: Any, prefix: str) -> None:
        self.place, self.connection, self.prefix = place, connection, prefix
        self.is_postgres = prefix == "netlift."

    def run(self, statement: str, *values: object) -> Any:
        """The statement has ? for a value, and {} before the name of one of the store's tables."""
        statement = statement.replace("{}", self.prefix)
        if self.is_postgres and values:
            statement = statement.replace("%", "%%").replace("?", "%s")
        cursor = self.connection.execute(statement, *([values] if values else []))
        return None if self.is_postgres and not cursor.description else cursor.fetchall()

    def value(self, statement: str, *values: object) -> Any:
        [(value,)] = self.run(statement, *values)
        return value

    def score(self, name: str, row: str) -> Any:
        """Gives a row of JSON to the extension, and parses its answer."""
        if self.is_postgres:
            return self.value("SELECT netlift.predict(?, ?::jsonb)", name, row)
        return json.loads(self.value("SELECT netlift_predict(?, ?)", name, row) or "null")

    def add(self, name: str, case: Case, *words: object) -> Any:
        return answer("store", "add", *case.words(), "--name", name, "--db", self.place, *words)

    def models(self) -> list[tuple[str, int]]:
        return [(each["name"], each["version"]) for each in answer("store", "list", "--db", self.place)["models"]]
