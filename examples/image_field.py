"""Renders a neural image field in Graphcore's form, or fits one to a picture.

    image_field.py render converted.hdf5 nif_metadata.txt sky.png
    image_field.py fit photo.jpg field/
    image_field.py render field/field.onnx field/nif_metadata.txt photo.png

A field is a small dense network that maps a position in one image to the colour there. Its metadata says how positions
are encoded and colours decoded. A field with `log_tone_map` holds linear radiance, which has no upper bound; any other
holds a picture's values from 0 to 255. A .npy image is radiance as [height, width, 3], red first. Other images need
Pillow, and are taken to have a gamma of 2.2.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import netlift

Floats = NDArray[np.floating[Any]]
Metadata = dict[str, Any]

EPS = 1e-8
GAMMA = 2.2
PIXELS_AT_ONCE = 1 << 16


def pixel_positions(height: int, width: int) -> Floats:
    """(u, v) for each pixel: its row / height and its column / width, with no half-pixel offset."""
    return np.asarray(np.indices((height, width)).reshape(2, -1).T / (height, width))


def encode(uv: Floats, metadata: Metadata) -> Floats:
    """The sines of u and of v at each frequency, and then the cosines."""
    if metadata["embedding_dimension"] == 0:
        return np.asarray(uv, np.float32)
    frequencies = float(metadata["embedding_sigma"]) ** np.arange(metadata["embedding_dimension"])
    angles = (2 * (uv[:, :, None] - 1) * frequencies).reshape(len(uv), -1)
    return np.asarray(np.hstack([np.sin(angles), np.cos(angles)]), np.float32)


def colours_at(model: netlift.Model, metadata: Metadata, uv: Floats) -> Floats:
    """Blue, green and red at each position."""
    (outputs,) = model.run(encode(uv, metadata)).values()
    coding = metadata["encode_params"]
    values: Floats = outputs.astype(np.float32) * np.float32(coding["max"]) + np.array(coding["mean"], np.float32)
    return np.exp(values - np.float32(coding["eps"])) if coding["log_tone_map"] else values


def render(model: netlift.Model, metadata: Metadata, size: tuple[int, int] | None = None) -> Floats:
    height, width = size or metadata["original_image_shape"][:2]
    uv = pixel_positions(height, width)
    parts = [colours_at(model, metadata, uv[at : at + PIXELS_AT_ONCE]) for at in range(0, len(uv), PIXELS_AT_ONCE)]
    return np.concatenate(parts).reshape(height, width, 3)[..., ::-1]


def fit(image: Floats, is_radiance: bool, epochs: int, layers: int, size: int) -> tuple[netlift.Model, Metadata]:
    height, width, _ = image.shape
    values = image[..., ::-1].reshape(-1, 3).astype(np.float64)
    if is_radiance:
        # The logarithm suits a high range. The floor keeps black pixels from dominating the loss.
        values = np.log(np.maximum(values, 1e-4 * values.mean() or EPS)) + EPS
    mean = values.mean(axis=0)
    largest = float(np.abs(values - mean).max()) or 1.0
    metadata: Metadata = {
        "name": "field",
        "original_image_shape": [height, width, 3],
        # The highest frequency advances by one or two radians a pixel. Any higher one would alias.
        "embedding_dimension": max(height, width).bit_length(),
        "embedding_sigma": 2.0,
        "encode_params": {
            "eps": EPS,
            "log_tone_map": is_radiance,
            "transfer_function": "log" if is_radiance else "linear",
            "max": largest,
            "mean": mean.tolist(),
        },
    }
    inputs = encode(pixel_positions(height, width), metadata)
    hidden = netlift.Dense(size, "relu", weight=netlift.Parameter(netlift.ScaledUniform(6)))
    trainer = netlift.Trainer(inputs.shape[1], [*[hidden] * layers, netlift.Dense(3, name="bgr")])

    def show(epoch: int, share: float, so_far: netlift.Epoch) -> None:
        if share == 1:
            print(f"epoch {epoch}: loss {so_far.training.loss:.3g}")

    trainer.fit(inputs, (values - mean) / largest, epochs=epochs, batch_size=256, progress=show)
    return trainer.model(), metadata


def holds_radiance(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_image(path: Path) -> Floats:
    if not holds_radiance(path):
        from PIL import Image, ImageOps

        with Image.open(path) as picture:
            if picture.mode.startswith("I;16"):
                return np.dstack([np.asarray(picture, np.float32) / 257] * 3)
            return np.asarray(ImageOps.exif_transpose(picture).convert("RGB"), np.float32)
    image: Floats = np.load(path)
    if image.ndim != 3 or image.shape[2] != 3 or not image.size or not (np.isfinite(image) & (image >= 0)).all():
        raise ValueError(f"{path} must hold finite radiance from 0 up, as [height, width, 3]")
    return image


def write_image(path: Path, image: Floats, is_radiance: bool) -> None:
    if holds_radiance(path):
        np.save(path, image if is_radiance else (image.clip(min=0) / 255) ** GAMMA)
        return
    from PIL import Image

    pixels = 255 * image ** (1 / GAMMA) if is_radiance else image
    Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8)).save(path)


def parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    rendering = commands.add_parser("render", help="draw a field")
    for name in ("model", "metadata", "image"):
        rendering.add_argument(name, type=Path)
    rendering.add_argument("--size", type=int, nargs=2, metavar=("HEIGHT", "WIDTH"), help="by default, the original's")
    fitting = commands.add_parser("fit", help="write field.onnx and nif_metadata.txt into a folder")
    for name in ("image", "folder"):
        fitting.add_argument(name, type=Path)
    fitting.add_argument("--epochs", type=int, default=30)
    fitting.add_argument("--layer-count", type=int, default=4)
    fitting.add_argument("--layer-size", type=int, default=128)
    return parser.parse_args(arguments)


def main(arguments: list[str] | None = None) -> None:
    options = parse_arguments(arguments)
    if options.command == "render":
        metadata = json.loads(options.metadata.read_bytes())
        image = render(netlift.load(options.model), metadata, options.size)
        write_image(options.image, image, metadata["encode_params"]["log_tone_map"])
        return
    image = read_image(options.image)
    options.folder.mkdir(parents=True, exist_ok=True)
    model, metadata = fit(image, holds_radiance(options.image), options.epochs, options.layer_count, options.layer_size)
    netlift.convert(model, options.folder / "field.onnx")
    (options.folder / "nif_metadata.txt").write_text(json.dumps(metadata, indent=2) + "\n")


if __name__ == "__main__":
    try:
        main()
    except KeyError as key:
        raise SystemExit(f"the metadata has no {key}") from None
    except (netlift.Error, OSError, ValueError) as error:
        raise SystemExit(error) from None
