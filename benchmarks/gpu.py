"""Runs the CUDA timings, then the CUDA tests. `--device cpu` rehearses the same steps with less work.

python benchmarks/gpu.py --data DIR [--device cpu]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
from markdown_table import print_table

from soundmon.model.bundle import load_model
from soundmon.model.stream import ScoreStream
from soundmon.model.torch_backend import TorchBackend, load_network
from soundmon_train.data.audio import load_all
from soundmon_train.data.catalogue import find_dataset
from soundmon_train.recipe import load_recipe
from soundmon_train.run import hardware, train

TESTS = [Path(__file__).parents[1] / "tests" / name for name in ("model/test_bundle.py", "training")]


def wall_s(work: Callable[..., object], *arguments: object, **options: object) -> float:
    """Each piece of work ends by copying its result to the host, so the GPU has finished too."""
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds ESC-50")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    options = parser.parse_args()
    real = options.device == "cuda"
    if real and not torch.cuda.is_available():
        sys.exit("torch finds no GPU. Rehearse with --device cpu.")
    recordings = (find_dataset("ESC-50", [options.data]) or [])[: 720 if real else 24]
    if not recordings:
        sys.exit(f"{options.data} does not hold ESC-50. See `soundmon download`.")

    model = load_model(device="cpu")
    backend, rate = TorchBackend(load_network(model.folder, model.card), options.device), model.card.sample_rate
    audio = np.concatenate(load_all(recordings, rate), dtype=np.float32)
    stream = ScoreStream(model.card, backend)
    steps_s = [wall_s(stream.push, block) for block in audio[: 500 * model.card.hop_samples].reshape(500, -1)]
    rows: list[list[object]] = [["A live step, median, ms", 1000 * float(np.median(steps_s)), "under 1"]]
    batch_s = min(wall_s(stream.push, audio) for _ in range(3))
    rows.append(["Batches, times real time", round(len(audio) / rate / batch_s), "50,000"])

    with tempfile.TemporaryDirectory() as scratch:
        long_file = Path(scratch) / "long.wav"
        soundfile.write(long_file, soxr.resample(audio / 2, rate, 48_000), 48_000)
        folder = [recordings[0].path.parent] if real else [recording.path for recording in recordings]
        for name, paths in (("A folder", folder), (f"A file of {len(audio) / rate / 60:.0f} minutes", [long_file])):
            for device in dict.fromkeys(["cpu", "auto", options.device]):
                command = [sys.executable, "-m", "soundmon", "analyze", *paths, "--device", device]
                seconds = wall_s(subprocess.run, command, check=True, capture_output=True)
                rows.append([f"{name} to results, `--device {device}`, s", seconds, "no slower than the CPU"])

    recipe = load_recipe("piczak-short") if real else load_recipe("piczak-short", epochs=1, dataset="ESC-10")
    with tempfile.TemporaryDirectory() as scratch:
        seconds = wall_s(train, recipe, [options.data], Path(scratch), device=options.device, folds=[1])
    rows.append(
        [f"One fold of piczak-short, {recipe.fit.epochs} epochs of {recipe.datasets[0]}, s", seconds, "under 120"]
    )
    print_table(hardware(options.device), ["Work", "Measured", "Target"], rows)
    sys.exit(subprocess.call([sys.executable, "-m", "pytest", "-q", "-rs", *TESTS, "-k", "cuda"]))


if __name__ == "__main__":
    main()
