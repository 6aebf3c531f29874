"""One or two members of every family in paddle.vision, with random weights and calibrated batch norm."""

from pathlib import Path
from typing import Any

import numpy as np
import paddle

from .static import Array, write_case

# Each model, with the size of its input picture. One side is odd and one even where the net allows it.
MODELS = {
    "LeNet": (1, 28, 28),
    "alexnet": (3, 224, 224),
    "densenet121": (3, 67, 96),
    "googlenet": (3, 224, 224),
    "inception_v3": (3, 83, 110),
    "mobilenet_v1": (3, 67, 96),
    "mobilenet_v2": (3, 67, 96),
    "mobilenet_v3_small": (3, 67, 96),
    "resnet18": (3, 67, 96),
    "resnet50": (3, 67, 96),
    "resnext50_32x4d": (3, 67, 96),
    "shufflenet_v2_x0_5": (3, 67, 96),
    "shufflenet_v2_swish": (3, 67, 96),
    "squeezenet1_1": (3, 67, 96),
    "vgg11": (3, 67, 96),
}
FIXED_SIZE = ("LeNet", "alexnet", "googlenet", "shufflenet_v2_swish", "shufflenet_v2_x0_5")


def pictures(rng: np.random.Generator, count: int, size: tuple[int, ...]) -> Array:
    """Noise over a tint. Without the tint, global pooling would make all pictures alike."""
    return (rng.uniform(-0.5, 0.5, (count, *size)) + rng.uniform(-0.5, 0.5, (count, size[0], 1, 1))).astype("float32")


def randomise(model: Any, rng: np.random.Generator) -> None:
    for name, parameter in model.named_parameters():
        shape = parameter.shape
        if len(shape) > 1:
            limit = (6 / (shape[0] if len(shape) == 2 else np.prod(shape[1:]))) ** 0.5
            values = (rng.random(shape, "float32") * 2 - 1) * limit
        else:
            values = rng.uniform(-0.1, 0.1, shape) if name.endswith("bias") else rng.uniform(0.4, 0.8, shape)
        parameter.set_value(values.astype("float32"))


def calibrate(model: Any, batch: Array) -> None:
    """Gives each batch norm the statistics of its own input, so that a deep net still depends on the picture."""

    def measure(layer: Any, inputs: Any) -> None:
        values = inputs[0].numpy()
        layer._mean.set_value(values.mean((0, 2, 3)))
        layer._variance.set_value(values.var((0, 2, 3)) + np.float32(0.1))

    hooks = [layer.register_forward_pre_hook(measure) for layer in model.sublayers() if hasattr(layer, "_variance")]
    logits(model, batch)
    for hook in hooks:
        hook.remove()


def logits(model: Any, batch: Array) -> list[Array]:
    with paddle.no_grad():
        return [output.numpy() for output in paddle.utils.flatten(model(paddle.to_tensor(batch)))]


def write(member: str, folder: Path) -> None:
    paddle.disable_static()
    rng, size = np.random.default_rng(0), MODELS[member]
    # VGG's classifier alone would take half a gigabyte.
    model = getattr(paddle.vision.models, member)(num_classes=0 if member == "vgg11" else 37)
    model.eval()
    randomise(model, rng)
    calibrate(model, pictures(rng, 4, size))
    batch = pictures(rng, 2, size)
    outputs = logits(model, batch)
    for output in outputs:
        gap = np.abs(output[0] - output[1]).max() / np.abs(output).max()
        if not gap > 1e-2:
            raise ValueError(f"{member} gives two pictures answers only {gap:.1e} apart")
    shape = [None, *size] if member in FIXED_SIZE else [None, size[0], None, None]
    paddle.jit.save(model, str(folder / "model"), [paddle.static.InputSpec(shape, "float32", "x")])
    write_case(folder, {"x": batch}, outputs)
