"""Writes samples/ with NumPy and Pillow, and what they and Keras make of each file.

Needs tests/frameworks/requirements.txt.
"""

import importlib
import inspect
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

SAMPLES = Path(__file__).parent / "samples"
ORIENTATION = 0x0112

Arrays = dict[str, Any]


def write_arrays() -> None:
    counting = np.arange(24).reshape(2, 3, 4)
    forms: Arrays = {
        name: counting.astype(name)
        for name in ["<f2", "<f4", ">f4", ">f8", "i1", ">i2", "<i4", ">i8", "u1", "<u2", ">u4", "<u8"]
    }
    forms["fortran"] = np.asfortranarray(counting, np.float32)
    forms["bool"] = np.array([True, False, True])
    forms["complex64"] = np.array([1 + 2j, -3.5j], ">c8")
    forms["complex128"] = np.array([1 + 2j, -3.5j])
    forms["scalar"] = np.float32(2.5)
    forms["empty"] = np.zeros((0, 3), np.float32)
    np.savez_compressed(SAMPLES / "forms.npz", **forms)
    floats = counting.astype(np.float32)
    for version in (1, 2, 3):
        with (SAMPLES / f"version{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, floats, (version, 0))  # type: ignore[no-untyped-call]
    np.save(SAMPLES / "objects.npy", np.array([[1], [2, 3]], object))
    np.save(SAMPLES / "text.npy", np.array(["a"]))
    np.save(SAMPLES / "records.npy", np.zeros(1, [("shape", "f4")]))


def interlaced_png(rgb: Image.Image) -> bytes:
    """16-bit RGB in Adam7 order, neither of which Pillow writes."""
    pixels = (np.asarray(rgb, np.uint16) * 257).astype(">u2")
    starts = [(0, 0), (0, 4), (4, 0), (0, 2), (2, 0), (0, 1), (1, 0)]
    steps = [(8, 8), (8, 8), (8, 4), (4, 4), (4, 2), (2, 2), (2, 1)]
    rows = [
        b"\0" + row.tobytes()
        for (top, left), (down, across) in zip(starts, steps, strict=True)
        for row in pixels[top::down, left::across]
    ]
    header = struct.pack(">2I5B", *rgb.size, 16, 2, 0, 0, 1)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(b"".join(rows)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


def write_pictures(rgba: Image.Image) -> None:
    rgb = rgba.convert("RGB")
    rgb.save(SAMPLES / "rgb.png")
    rgba.save(SAMPLES / "rgba.png")
    rgb.convert("L").save(SAMPLES / "grey.png")
    rgba.convert("LA").save(SAMPLES / "grey-alpha.png")
    rgb.convert("1").save(SAMPLES / "one-bit.png")
    rgb.quantize(13).save(SAMPLES / "palette.png", transparency=2)
    rgb.save(SAMPLES / "rgb.jpg")
    rgb.save(SAMPLES / "progressive.jpg", progressive=True)
    rgb.convert("L").save(SAMPLES / "grey.jpg")
    rgba_as_inks = Image.frombytes("CMYK", rgba.size, rgba.tobytes())
    rgba_as_inks.save(SAMPLES / "cmyk.jpg")
    exif = Image.Exif()
    for orientation in range(2, 9):
        exif[ORIENTATION] = orientation
        exif.endian = "<>"[orientation % 2]
        rgb.save(SAMPLES / f"turned{orientation}.{'jpg' if orientation == 6 else 'png'}", exif=exif)


def decoded_by_pillow() -> Arrays:
    arrays: Arrays = {}
    for path in sorted([*SAMPLES.glob("*.png"), *SAMPLES.glob("*.jpg")]):
        picture = ImageOps.exif_transpose(Image.open(path))
        for mode in ("L", "RGB", "RGBA"):
            arrays[f"{path.name} {mode}"] = np.atleast_3d(np.asarray(picture.convert(mode)))[None]
    return arrays


def resized_by_pillow(rgba: Image.Image) -> Arrays:
    rgb = rgba.convert("RGB")
    filters = ("nearest", "bilinear", "bicubic", "lanczos")
    cases = [(rgb, name, size) for name in filters for size in ((5, 3), (16, 11), (4, 9))]
    cases += [(rgba, name, (5, 3)) for name in filters]
    return {
        f"{name} {size} {picture.mode}": np.asarray(picture.resize(size, Image.Resampling[name.upper()]))[None]
        for picture, name, size in cases
    }


def nearest_by_pillow() -> Arrays:
    """The pixels that are taken from a row, at sizes where many lie equally near."""
    return {
        f"{length} {size}": np.asarray(
            Image.fromarray(np.arange(length, dtype=np.int32)[None]).resize((size, 1), Image.Resampling.NEAREST)
        )
        for length in (32, 256, 512, 600, 640)
        for size in (112, 180, 224)
    }


def preprocessed_by_keras(rgb: Image.Image) -> Arrays:
    """The first two pixels, under the name of every application and of its module."""
    arrays: Arrays = {}
    for package in ("tf_keras", "keras"):
        applications = importlib.import_module(f"{package}.applications")
        for family, module in inspect.getmembers(applications, inspect.ismodule):
            if family == "imagenet_utils" or not hasattr(module, "preprocess_input"):
                continue
            pixels = module.preprocess_input(np.asarray(rgb, np.float32)[None, :1, :2].copy())
            for name in [family, *(name for name in dir(module) if name[0].isupper())]:
                arrays[name] = pixels
    return arrays


def main() -> None:
    SAMPLES.mkdir()
    write_arrays()
    rgba = Image.fromarray(np.random.default_rng(0).integers(0, 256, (7, 11, 4), np.uint8))
    write_pictures(rgba)
    np.savez_compressed(SAMPLES / "decoded.npz", **decoded_by_pillow())
    np.savez_compressed(SAMPLES / "resized.npz", **resized_by_pillow(rgba))
    np.savez_compressed(SAMPLES / "nearest.npz", **nearest_by_pillow())
    np.savez_compressed(SAMPLES / "presets.npz", **preprocessed_by_keras(rgba.convert("RGB")))
    (SAMPLES / "interlaced.png").write_bytes(interlaced_png(rgba.convert("RGB")))
    Image.fromarray(np.array([[0, 257, 0x1234, 65535]], np.uint16)).save(SAMPLES / "deep.png")


if __name__ == "__main__":
    main()
