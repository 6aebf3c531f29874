"""One saved model for each line of calls/*.txt, which between them make every common call of Paddle's.

A line is Python: statements with semicolons between them, of which the last is the result. `P` is paddle, `F` is
paddle.nn.functional, `L` paddle.linalg and `V` paddle.vision.ops. `W(2, 3)` is a random weight, `T([1, 2])` a constant,
and the names in INPUTS are the model's inputs. The first axis of each is free, wherever Paddle can save it so.
`P.{sin|cos}(x)` stands for two lines.
"""

import ast
import hashlib
import itertools
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn

from .static import IS_JSON, Array, run_saved, write_case

TABLES = Path(__file__).with_suffix("")
MODULES = {"P": paddle, "nn": nn, "F": nn.functional, "L": paddle.linalg, "V": paddle.vision.ops}
MODULES |= {"fft": paddle.fft, "signal": paddle.signal}


def draw_inputs() -> dict[str, Array]:
    rng = np.random.default_rng(0)

    def floats(*shape: int, low: float = -3, high: float = 3) -> Array:
        return rng.uniform(low, high, shape).astype("float32")

    square = floats(2, 3, 3, low=-1, high=1) + 2 * np.eye(3, dtype="float32")[[1, 2, 0]]
    odd = np.array([[np.nan, 1, -np.inf, 0, 2], [-0.0, np.inf, 2, np.nan, -1], [3, -2, 0.5, 1, 1]], "float32")
    boxes = [[0.5, 1, 4, 5], [-2, -1, 9, 3.5], [2.2, 2.4, 2.9, 3], [1, 0.6, 4.4, 5.2], [3, 1, 6, 5]]
    return {
        **{name: floats(2, 3, 4) for name in "xy"},
        **{name: floats(3, 4) for name in "mn"},
        **{name: floats(4) for name in "vw"},
        **{name: rng.random((2, 3, 4)) < 0.5 for name in "bc"},
        "p": floats(2, 3, 4, low=0.5),
        "u": floats(2, 3, 4, low=0.05, high=0.95),
        "i": rng.integers(-9, 10, (2, 3, 4)),
        "j": rng.integers(1, 5, (2, 3, 4)),
        "ids": np.array([2, 0, 2]),
        "picks": np.array([[2, 0], [1, 1], [0, 2]]),
        "ties": rng.integers(0, 4, (3, 40)).astype("float32"),
        "odd": odd,
        "line": floats(2, 4, 9),
        "img": floats(2, 4, 6, 7),
        "vol": floats(2, 2, 4, 5, 6),
        "square": square,
        "spd": square @ square.transpose(0, 2, 1),
        "grid": floats(2, 3, 5, 2, low=-1.6, high=1.6),
        "boxes": np.array(boxes, "float32"),
        "counts": np.array([3, 2], "int32"),
    }


INPUTS = draw_inputs()


def variants_of(line: str) -> list[str]:
    parts = re.split(r"[{}]", line)
    choices = [part.split("|") if index % 2 else [part] for index, part in enumerate(parts)]
    return ["".join(chosen) for chosen in itertools.product(*choices)]


def lines_of(table: Path) -> list[str]:
    lines = [line for line in table.read_text().splitlines() if line and not line.startswith("#")]
    return [variant for line in lines for variant in variants_of(line)]


def name_of(family: str, line: str) -> str:
    called = re.search(r"\.(\w+)\(", line)
    return f"{family}-{called[1] if called else 'operator'}-{hashlib.sha256(line.encode()).hexdigest()[:6]}"


def in_place_twins(lines: Sequence[str]) -> list[str]:
    """P.abs_(x) for P.abs(x), and so on for each function that works in place."""
    first = {match[1]: line for line in reversed(lines) if (match := re.match(r"P\.(\w+)\(", line))}
    return [line.replace("(", "_(", 1) for name, line in first.items() if f"{name}_" in paddle.__all__]


FAMILIES = {table.stem: lines_of(table) for table in sorted(TABLES.glob("*.txt"))}
FAMILIES["in_place"] = in_place_twins([line for lines in FAMILIES.values() for line in lines])
MODELS = {name_of(family, line): line for family, lines in FAMILIES.items() for line in lines}


def uncalled() -> list[str]:
    """The public functions, layers and methods that no line calls. An in-place variant counts as its plain function."""
    called = set(re.findall(r"(\w*)\.(\w+)\(", "\n".join(MODELS.values())))
    names = [
        f"{prefix}.{name}"
        for prefix, module in MODULES.items()
        for name in module.__all__
        if callable(getattr(module, name)) and (prefix, name.removesuffix("_")) not in called
    ]
    # A method is the function of the same name.
    known = {name for _, name in called} | {name.partition(".")[2] for name in names}
    methods = {name.removesuffix("_") for name in paddle.tensor.tensor_method_func} - known
    return sorted({name.removesuffix("_") for name in names} | {f"Tensor.{name}" for name in methods})


class Lines(nn.Layer):  # type: ignore[misc]
    """Evaluates the lines. The layers and weights that they mention are made once, beforehand."""

    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__()
        self.rng = np.random.default_rng(1)
        self.made: list[str] = []
        self.trees = [self.hoisted(ast.parse(re.sub(r"([^; ][^;]*)$", r"result = \1", line))) for line in lines]
        used = {node.id for tree in self.trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
        self.inputs = [name for name in INPUTS if name in used]
        for weight in self.parameters():
            low, high = (0.5, 1.5) if (weight.numpy() == 1).all() else (-0.6, 0.6)
            weight.set_value(self.rng.uniform(low, high, weight.shape).astype("float32"))
        self.eval()

    def hoisted(self, node: Any) -> Any:
        if isinstance(node, ast.Call) and re.fullmatch(r"W|(nn|V)\.[A-Z]\w*", ast.unparse(node.func)):
            self.made.append(f"made{len(self.made)}")
            scope = {**MODULES, "W": lambda *shape: self.create_parameter(list(shape))}
            setattr(self, self.made[-1], eval(ast.unparse(node), scope))
            return ast.Name(self.made[-1])
        # An assignment to a part of z makes a new value, which Paddle looks up wherever it rewrites a function.
        if isinstance(node, ast.Name) and node.id == "z" and isinstance(node.ctx, ast.Load):
            return ast.parse("P.jit.dy2static.Ld(z)", mode="eval").body
        for field, value in ast.iter_fields(node) if isinstance(node, ast.AST) else ():
            setattr(node, field, list(map(self.hoisted, value)) if isinstance(value, list) else self.hoisted(value))
        return node

    @paddle.jit.not_to_static  # type: ignore[untyped-decorator]
    def evaluate(self, values: Sequence[Any]) -> list[Any]:
        scope = {**MODULES, "T": paddle.to_tensor, "inf": np.inf, **dict(zip(self.inputs, values, strict=True))}
        scope |= {name: getattr(self, name) for name in self.made}
        results = []
        for tree in self.trees:
            exec(ast.unparse(tree), scope)
            results += [result for result in paddle.utils.flatten(scope["result"]) if result is not None]
        # Paddle saves an input that is also an output only once.
        return [paddle.assign(result) for result in results]

    def forward(self, values: Sequence[Any]) -> Any:
        return self.evaluate(values)


def save(lines: Sequence[str], folder: Path, batch_is_free: bool) -> None:
    with paddle.utils.unique_name.guard():
        model = Lines(lines)
        inputs = {name: INPUTS[name] for name in model.inputs}
        specs = [
            paddle.static.InputSpec([None if batch_is_free else len(array), *array.shape[1:]], array.dtype.name, name)
            for name, array in inputs.items()
        ]
        paddle.jit.save(model, str(folder / "model"), [specs])
    (folder / "model.pdiparams.info").unlink(missing_ok=True)
    write_case(folder, *run_saved(folder, inputs))


def try_to_save(lines: Sequence[str], folder: Path) -> str | None:
    """Returns the reason if Paddle cannot save and run the lines, and then leaves the folder empty."""
    if not IS_JSON and any("nanmedian" in line for line in lines):
        return "Paddle 2.6 crashes when it loads nanmedian"
    for batch_is_free in (True, False):
        try:
            save(lines, folder, batch_is_free)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            shutil.rmtree(folder)
            folder.mkdir()
        else:
            return None
    return reason


def write(name: str, folder: Path) -> None:
    if reason := try_to_save([MODELS[name]], folder):
        (folder / "unsaved.txt").write_text(reason)
    (folder / "call.txt").write_text(MODELS[name])
