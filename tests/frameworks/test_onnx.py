import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from comparison import NETLIFT, assert_agrees, kernels_of
from huggingface_hub import hf_hub_download
from onnx_models import classifiers, contrib, networks, operators
from onnx_models.case import write_answers

both_ways = pytest.mark.parametrize("flags", [[], ["--reference"]], ids=["fast", "reference"])


@pytest.mark.parametrize("declared", ["shape", "rank", "dtype"])
@pytest.mark.parametrize("case", [*operators.all_cases(), *contrib.all_cases()], ids=lambda case: case.name)
def test_operator_agrees_with_onnx_runtime(case, declared, tmp_path):
    (case if declared == "shape" else case.declaring(declared)).write(tmp_path)
    assert_agrees(tmp_path, tmp_path)
    assert_agrees(tmp_path, tmp_path, ["--reference"])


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
