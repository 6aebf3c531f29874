import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from comparison import NETLIFT, assert_agrees, kernels_of
from huggingface_hub import hf_hub_download
from onnx_models import classifiers, contrib, networks, operators
from onnx_models.case import normal, single, write_answers

both_ways = pytest.mark.parametrize("flags", [[], ["--reference"]], ids=["fast", "reference"])


@pytest.mark.parametrize("declared", ["shape", "rank", "dtype"])
@pytest.mark.parametrize("case", [*operators.all_cases(), *contrib.all_cases()], ids=lambda case: case.name)
def test_operator_agrees_with_onnx_runtime(case, declared, tmp_path):
    (case if declared == "shape" else case.declaring(declared)).write(tmp_path)
    assert_agrees(tmp_path, tmp_path)
    assert_agrees(tmp_path, tmp_path, ["--reference"])


def result_of(case, folder, *flags):
    onnx.save(case.model, folder / "model.onnx")
    np.savez(folder / "x.npz", **case.calls[0])
    inputs = ["--input", folder / "x.npz"] if case.calls[0] else []
    subprocess.run([NETLIFT, "run", folder / "model.onnx", *inputs, "-o", folder / "y.npy", *flags], check=True)
    return np.load(folder / "y.npy")


@pytest.mark.parametrize(("case", "expected"), list(contrib.without_cpu_kernels()))
def test_operator_without_a_cpu_kernel_does_what_is_documented(case, expected, tmp_path):
    np.testing.assert_allclose(result_of(case, tmp_path), expected, rtol=0, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("case", "mean", "deviation"),
    [
        (single("RandomNormal", 17, shape=[100, 100], mean=3.0, scale=2.0, dtype=11), 3, 2),
        (single("RandomNormalLike", 17, normal(100, 100), seed=1.5), 0, 1),
        (single("RandomUniform", 17, shape=[100, 100], low=-1.0, high=5.0), 2, 3**0.5),
        (single("RandomUniformLike", 17, normal(100, 100), dtype=10), 0.5, 12**-0.5),
        (single("Bernoulli", 17, np.full(10_000, 0.2, np.float32)), 0.2, 0.4),
        (single("Multinomial", 17, np.log(np.array([[4, 1]], np.float32)), sample_size=10_000), 0.2, 0.4),
    ],
)
def test_random_operator_has_its_moments_and_follows_the_seed(case, mean, deviation, tmp_path):
    samples = result_of(case, tmp_path, "--seed", "1").astype(float)
    assert [samples.mean(), samples.std()] == pytest.approx([mean, deviation], abs=0.04 * deviation)
    assert np.array_equal(result_of(case, tmp_path, "--seed", "1", "--reference"), samples)
    assert not np.array_equal(result_of(case, tmp_path, "--seed", "2"), samples)


@both_ways
@pytest.mark.parametrize("case", networks.all_cases() + contrib.networks(), ids=lambda case: case.name)
def test_network_agrees_with_onnx_runtime(case, flags, tmp_path):
    case.write(tmp_path, external=True)
    assert_agrees(tmp_path, tmp_path, flags)


@pytest.mark.parametrize("make", [classifiers.resnet50, classifiers.mobilenet_v2])
def test_channels_first_classifier_transposes_only_its_input(make, tmp_path):
    make().write(tmp_path)
    first, second = np.load(tmp_path / "out0_0.npy"), np.load(tmp_path / "out1_0.npy")
    assert np.abs(first - second).max() > 100 * 1e-4 * np.abs(first).max()
    assert_agrees(tmp_path, tmp_path)
    kernels = kernels_of(tmp_path / "model.onnx")
    assert [kernel for kernel in kernels[1:] if "transpose" in kernel or "reference" in kernel] == []


@pytest.fixture
def minilm(tmp_path):
    folder = tmp_path / "minilm"
    folder.mkdir()
    (folder / "model.onnx").symlink_to(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    return folder


def test_minilm_agrees_at_three_lengths_from_one_load(minilm):
    generator = np.random.default_rng(0)
    calls = [
        {
            "input_ids": generator.integers(0, 30522, (batch, length)),
            "attention_mask": (np.arange(length) < length - 5 * np.arange(batch)[:, None]).astype(np.int64),
            "token_type_ids": generator.integers(0, 2, (batch, length)),
        }
        for batch, length in [(1, 7), (2, 33), (1, 128)]
    ]
    write_answers(minilm, calls)
    # The command loads a model for each run, and these tests make all of a case's calls on one session.
    command = [str(Path(NETLIFT).parent / "tests" / "model" / "model_tests"), "--gtest_filter=Fixture.Agrees*"]
    done = subprocess.run(
        command, env=os.environ | {"NETLIFT_FIXTURES": str(minilm.parent)}, capture_output=True, text=True
    )
    assert done.returncode == 0 and "[  PASSED  ] 4 tests" in done.stdout, done.stdout


def test_minilm_has_its_layer_norms_and_gelus_recognised(minilm):
    shapes = [f"--shape={name}=1,8" for name in ["input_ids", "attention_mask", "token_type_ids"]]
    kernels = kernels_of(minilm / "model.onnx", *shapes)
    assert sum("normalize" in kernel for kernel in kernels) == 13
    assert sum("gelu" in kernel for kernel in kernels) == 6
