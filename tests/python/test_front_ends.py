"""The command, C++, C and Python give the same answer for the same data, to the last bit."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import netlift

BUILD = Path(netlift.__file__).parents[2]

pytestmark = pytest.mark.filterwarnings("ignore::netlift.DataWarning")


def common_answer(model, data, **options):
    """The first output, once all four front ends have agreed on it."""
    answer = next(iter(netlift.load(model).predict(data, **options).values()))
    saved = model.with_name("saved.npy")
    flags = [f"--{name}={value}" for name, value in options.items()]
    subprocess.run([BUILD / "netlift", "run", model, "--input", data, "-o", saved, *flags], check=True)
    np.testing.assert_array_equal(np.load(saved), answer, strict=True)
    for program in ("predict_in_cpp", "predict_in_c"):
        words = [word for option in options.items() for word in option]
        printed = subprocess.check_output([BUILD / "tests/python/programs" / program, model, data, *words], text=True)
        np.testing.assert_array_equal(np.float32(printed.split()), answer.ravel(), err_msg=program)
    return answer


@pytest.mark.parametrize(
    ("options", "resampling", "scale"),
    [({}, Image.BILINEAR, 1), ({"resize": "lanczos", "scale": "1/2"}, Image.LANCZOS, 0.5)],
)
def test_a_picture(digits, digits_path, tmp_path, options, resampling, scale):
    model = tmp_path / digits_path.name
    model.write_bytes(digits_path.read_bytes())
    picture = Image.open(digits_path.with_name("seven.png")).resize((37, 53)).convert("RGB")
    picture.save(tmp_path / "seven.png")
    by_pillow = np.float32(picture.convert("L").resize((8, 8), resampling))[..., None] * scale
    answer = common_answer(model, tmp_path / "seven.png", **options)
    np.testing.assert_allclose(answer, digits.run(by_pillow)["digit"], atol=1e-6)


def test_a_table(churn, tmp_path):
    model = tmp_path / "churn.onnx"
    model.write_bytes(churn.paths[0].read_bytes())
    # Several batches of rows, an id, and the columns in another order than the model's.
    age, spend, visits = np.random.default_rng(0).normal(size=(3, 700))
    frame = pd.DataFrame({"customer_id": range(700), "visits": visits, "age": age, "spend": spend})
    frame.to_csv(tmp_path / "rows.csv", sep=";", decimal=",", index=False)
    answer = common_answer(model, tmp_path / "rows.csv")
    np.testing.assert_array_equal(churn.predict(frame)["dense_1"], answer, strict=True)
    np.testing.assert_allclose(answer, churn.run(np.stack([age, spend, visits], axis=1))["dense_1"], atol=1e-6)
