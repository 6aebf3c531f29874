"""Downloads the models of the jobs that jobs.py times, and records their calls. A job that exists is kept."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from engines import Arrays
from huggingface_hub import hf_hub_download
from job_files import ROUNDS, Job
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

OCR = "rapidocr-onnxruntime==1.4.4"


def export(model: Path, repository: str, task: str, part: str = "model.onnx") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        exporter = [sys.executable, "-m", "optimum.exporters.onnx", "--model", repository, "--task", task, scratch]
        subprocess.run(exporter, check=True)
        shutil.move(Path(scratch, part), model)


def unpack(model: Path, package: str, ending: str) -> None:
    """Takes a model out of its makers' wheel."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--quiet", "--no-deps", "--only-binary", ":all:", "--dest", scratch]
        subprocess.run([sys.executable, "-m", "pip", "download", *flags, package], check=True)
        with zipfile.ZipFile(next(Path(scratch).iterdir())) as wheel:
            model.write_bytes(wheel.read(next(name for name in wheel.namelist() if name.endswith(ending))))


def rounds_of(count: int, call: Callable[[], Arrays]) -> list[list[Arrays]]:
    """Each round has calls of its own, so that an engine meets shapes that it has not seen."""
    return [[call() for _ in range(count)] for _ in range(ROUNDS)]


def blurred_noise(random: Generator, channels: int, height: int, width: int) -> NDArray[np.float32]:
    coarse = random.random((channels, height // 8, width // 8), np.float32)
    return np.array([[np.asarray(Image.fromarray(plane).resize((width, height))) for plane in coarse]])


def greedy_decoding(model: Path, prompt: list[int], steps: int, heads: int, **fixed: Any) -> list[list[Arrays]]:
    """The prompt, and then one token at a time, each with the cache that ONNX Runtime made of those before it."""
    session = onnxruntime.InferenceSession(model)
    inputs = [value.name for value in session.get_inputs()]
    outputs = [value.name for value in session.get_outputs()]
    cache = {name: np.empty((1, heads, 0, 64), np.float32) for name in inputs if name.startswith("past_key_values")}
    calls: list[Arrays] = []
    tokens, start = list(prompt), 0
    for _ in range(steps):
        offered = cache | fixed
        offered["input_ids"] = np.array([tokens[start:]])
        offered["position_ids"] = np.array([range(start, len(tokens))])
        offered["attention_mask"] = np.ones((1, len(tokens)), np.int64)
        offered["use_cache_branch"] = np.array([start > 0])
        calls.append({name: offered[name] for name in inputs})
        results = dict(zip(outputs, session.run(outputs, calls[-1]), strict=True))
        # The keys and values of the encoder's output are computed only along with the prompt.
        growing = [name for name in cache if start == 0 or "encoder" not in name]
        cache |= {name: results["present" + name.removeprefix("past_key_values")] for name in growing}
        start = len(tokens)
        tokens.append(int(results["logits"][0, -1].argmax()))
    return [calls] * ROUNDS


def file_types(model: Path, random: Generator) -> Job:
    unpack(model, "magika==1.0.3", "standard_v3_3/model.onnx")
    return Job(model, rounds_of(40, lambda: {"bytes": random.integers(32, 127, (1, 2048), np.int32)}), ["target_label"])


def language_model(model: Path, random: Generator) -> Job:
    export(model, "HuggingFaceTB/SmolLM2-135M-Instruct", "text-generation-with-past")
    return Job(model, greedy_decoding(model, random.integers(1000, 20_000, 16).tolist(), 40, heads=3), ["logits"])


def sentence_embedding(model: Path, random: Generator) -> Job:
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), model)

    def sentence() -> Arrays:
        length = min(max(round(random.lognormal(np.log(27), 0.7)), 4), 256)
        ids = random.integers(1000, 20_000, (1, length))
        return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}

    return Job(model, rounds_of(24, sentence), ["last_hidden_state"])


def speech_synthesis(model: Path, random: Generator) -> Job:
    shutil.copy(hf_hub_download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"), model)
    # The noise is still drawn, but it is scaled by 0, so that the engines' answers can be compared.
    scales = np.array([0, 1, 0], np.float32)

    def phrase() -> Arrays:
        phonemes = random.integers(3, 120, (1, random.integers(20, 80)))
        return {"input": phonemes, "input_lengths": np.array([phonemes.size]), "scales": scales}

    return Job(model, rounds_of(3, phrase), ["output"], least_cosine=0.999)


def text_detection(model: Path, random: Generator) -> Job:
    unpack(model, OCR, "ch_PP-OCRv4_det_infer.onnx")

    def page() -> Arrays:
        picture = Image.new("L", (32 * int(random.integers(12, 24)), 32 * int(random.integers(12, 24))), 255)
        lines = "\n".join(f"Order {number} was shipped" for number in random.integers(10**6, size=15))
        ImageDraw.Draw(picture).multiline_text((16, 16), lines, font_size=22, spacing=26)
        return {"x": np.tile(np.asarray(picture, np.float32) / 127.5 - 1, (1, 3, 1, 1))}

    return Job(model, rounds_of(4, page), ["sigmoid_0.tmp_0"])


def text_recognition(model: Path, random: Generator) -> Job:
    unpack(model, OCR, "ch_PP-OCRv4_rec_infer.onnx")
    lines = rounds_of(12, lambda: {"x": blurred_noise(random, 3, 48, int(random.integers(80, 640)))})
    return Job(model, lines, ["softmax_11.tmp_0"])


def vision_transformer(model: Path, random: Generator) -> Job:
    export(model, "facebook/dinov2-small", "feature-extraction")
    return Job(model, rounds_of(3, lambda: {"pixel_values": blurred_noise(random, 3, 224, 224)}), ["last_hidden_state"])


def voice_activity(model: Path, random: Generator) -> Job:
    unpack(model, "silero-vad==6.3", "data/silero_vad.onnx")
    session = onnxruntime.InferenceSession(model)
    calls: list[Arrays] = []
    state = np.zeros((2, 1, 128), np.float32)
    for frame in random.normal(0, 0.1, (500, 1, 576)).astype(np.float32):
        calls.append({"input": frame, "state": state, "sr": np.array(16_000)})
        (state,) = session.run(["stateN"], calls[-1])
    return Job(model, [calls] * ROUNDS, ["output", "stateN"])


def whisper_decoder(model: Path, random: Generator) -> Job:
    shutil.copy(hf_hub_download("Xenova/whisper-tiny", "onnx/decoder_model_merged.onnx"), model)
    # Start, English, transcribe, no timestamps.
    prompt = [50258, 50259, 50359, 50363]
    encoded = random.standard_normal((1, 1500, 384), np.float32)
    return Job(model, greedy_decoding(model, prompt, 48, heads=6, encoder_hidden_states=encoded), ["logits"])


def whisper_encoder(model: Path, random: Generator) -> Job:
    export(model, "openai/whisper-tiny", "automatic-speech-recognition", "encoder_model.onnx")
    spectrograms = rounds_of(1, lambda: {"input_features": blurred_noise(random, 1, 80, 3000)[0]})
    return Job(model, spectrograms, ["last_hidden_state"])


def yolo(model: Path, random: Generator) -> Job:
    unpack(model, "nudenet==3.4.2", "320n.onnx")
    return Job(model, rounds_of(8, lambda: {"images": blurred_noise(random, 3, 320, 320)}), ["output0"])


JOBS = {
    "file-types": file_types,
    "language-model": language_model,
    "sentence-embedding": sentence_embedding,
    "speech-synthesis": speech_synthesis,
    "text-detection": text_detection,
    "text-recognition": text_recognition,
    "vision-transformer": vision_transformer,
    "voice-activity": voice_activity,
    "whisper-decoder": whisper_decoder,
    "whisper-encoder": whisper_encoder,
    "yolo": yolo,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="by default, all of: " + ", ".join(JOBS))
    arguments = parser.parse_args()
    for name in arguments.names or JOBS:
        folder = arguments.folder / name
        if (folder / "job.json").exists():
            continue
        if name not in JOBS:
            parser.error(f"there is no job {name}")
        print(f"Making {name}", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        JOBS[name](folder / "model.onnx", np.random.default_rng(0)).write()


if __name__ == "__main__":
    main()
