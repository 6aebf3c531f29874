"""Resizing and cropping, and the augmentation layers that real models carry into inference."""

from functools import partial
from typing import Any

from ..draw import Draw, Layer, Shape, Tensor
from .step import IMAGE, block, graph, layer

# Each interpolation, with Keras's major version if only one has it.
INTERPOLATIONS = {
    "bilinear": None,
    "nearest": None,
    "bicubic": None,
    "lanczos3": None,
    "lanczos5": None,
    "area": 2,
    "gaussian": 2,
    "mitchellcubic": 2,
}

# Each layer class, with its arguments.
GEOMETRIC: dict[str, tuple[Any, ...]] = {
    "RandomFlip": (),
    "RandomRotation": (0.2,),
    "RandomZoom": (0.2,),
    "RandomTranslation": (0.2, 0.2),
    "RandomContrast": (0.2,),
    "RandomBrightness": (0.2,),
}
KERAS2_AUGMENTATIONS: dict[str, tuple[Any, ...]] = {"RandomHeight": (0.2,), "RandomWidth": (0.2,)}
KERAS3_AUGMENTATIONS: dict[str, tuple[Any, ...]] = {
    "AugMix": (),
    "CutMix": (),
    "MixUp": (),
    "RandAugment": (),
    "RandomColorDegeneration": (0.2,),
    "RandomColorJitter": (),
    "RandomElasticTransform": (),
    "RandomErasing": (),
    "RandomGaussianBlur": (),
    "RandomGrayscale": (),
    "RandomHue": (0.2,),
    "RandomInvert": (),
    "RandomPerspective": (),
    "RandomPosterization": (4,),
    "RandomSaturation": (0.2,),
    "RandomSharpness": (0.2,),
    "RandomShear": (),
    "Solarization": (),
}


def resizing(draw: Draw, shape: Shape, **options: Any) -> Layer:
    """Shrinks one side and stretches the other."""
    height, width = draw.pick((shape[1] * 2 // 3, shape[2] * 2 + 1), (shape[1] + 3, shape[2] // 2))
    return draw.layers.Resizing(height, width, **options)


def resizing_of_bytes(draw: Draw) -> Tensor:
    x = draw.input((7, 6, 3), lambda rng, shape: rng.integers(0, 256, shape), dtype="uint8")
    return draw.layers.Resizing(4, 9, "bicubic")(x)


def upsampling(interpolation: str, draw: Draw, _: Shape) -> Layer:
    return draw.layers.UpSampling2D(draw.pick((2, 3), (3, 2)), draw.data_format(), interpolation)


def crop(kind: str, change: tuple[int, int], draw: Draw, shape: Shape) -> Layer:
    return getattr(draw.layers, kind)(shape[1] + change[0], shape[2] + change[1])


def augmented(classes: dict[str, tuple[Any, ...]], draw: Draw, x: Tensor) -> Tensor:
    x = draw.layers.Dense(3)(x)
    for name, arguments in classes.items():
        x = getattr(draw.layers, name)(*arguments)(x)
    return x


def pipeline(draw: Draw, _: Shape, *, flips: bool) -> Layer:
    """Keras 3 exports a flip switched on, so only a pipeline without one can test a SavedModel."""
    flip = [draw.layers.RandomFlip()] if flips else []
    return draw.layers.Pipeline([draw.layers.Rescaling(0.5, 1), *flip, draw.layers.Resizing(5, 9)])


STEPS = [
    *(
        layer(f"resizing-{name}", partial(resizing, interpolation=name), IMAGE, only=only)
        for name, only in INTERPOLATIONS.items()
    ),
    *(layer(f"upsampling2d-{name}", partial(upsampling, name), IMAGE) for name in ("bilinear", "bicubic", "lanczos3")),
    layer("resizing-cropped", partial(resizing, crop_to_aspect_ratio=True), IMAGE, repeats=2),
    layer("resizing-padded", partial(resizing, pad_to_aspect_ratio=True, fill_value=0.5), IMAGE, only=3, repeats=2),
    graph("resizing-bytes", resizing_of_bytes),
    layer("resizing-antialiased", partial(resizing, antialias=True), IMAGE, only=3),
    layer("resizing-channels-first", partial(resizing, data_format="channels_first"), IMAGE, only=3),
    layer("center-crop", partial(crop, "CenterCrop", (-1, -2)), IMAGE),
    layer("center-crop-too-large", partial(crop, "CenterCrop", (3, -1)), IMAGE),
    layer("random-crop", partial(crop, "RandomCrop", (-2, -1)), IMAGE, only=2),
    # At inference Keras 3 passes the picture through whole, whatever size it declares.
    layer("random-crop-whole", partial(crop, "RandomCrop", (0, 0)), IMAGE, only=3),
    block("augmentation", partial(augmented, GEOMETRIC), IMAGE),
    block("augmentation-sizes", partial(augmented, KERAS2_AUGMENTATIONS), IMAGE, only=2),
    block("augmentation-colours", partial(augmented, KERAS3_AUGMENTATIONS), IMAGE, only=3),
    layer("pipeline", partial(pipeline, flips=False), IMAGE, only=3),
    layer("augmentation-pipeline", partial(pipeline, flips=True), IMAGE, only=3),
]
