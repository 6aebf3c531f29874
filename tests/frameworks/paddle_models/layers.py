"""Networks of paddle.nn's layers, saved as most users do, with paddle.jit.save."""

from pathlib import Path

import numpy as np
import paddle
from paddle import Tensor, nn

from .static import write_case


class Recurrent(nn.Layer):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.stack = nn.LayerList([nn.LSTM(3, 4), nn.GRU(4, 2, direction="bidirect"), nn.SimpleRNN(4, 2)])

    def forward(self, x: Tensor) -> list[Tensor]:
        for layer in self.stack:
            x = layer(x)[0]
        return [x]


class Scaled(nn.Layer):  # type: ignore[misc]
    """Factors whose sizes and samples differ between float32 and float64."""

    def forward(self, x: Tensor) -> list[Tensor]:
        return [nn.functional.interpolate(x, scale_factor=[factor, 1.0]) for factor in (0.29, 0.58, 1.7, 2.3)]


MODELS = {"saved-recurrent": (Recurrent, (2, 5, 3)), "saved-scaled": (Scaled, (1, 1, 100, 1))}


def write(name: str, folder: Path) -> None:
    paddle.disable_static()
    paddle.seed(0)
    make, shape = MODELS[name]
    model = make()
    model.eval()
    x = np.random.default_rng(0).uniform(-1, 1, shape).astype("float32")
    outputs = [output.numpy() for output in model(paddle.to_tensor(x))]
    paddle.jit.save(model, str(folder / "model"), [paddle.static.InputSpec([None, *shape[1:]], "float32", "x")])
    (folder / "model.pdiparams.info").unlink(missing_ok=True)
    write_case(folder, {"x": x}, outputs)
