"""Measures the installed `soundmon listen` on a virtual microphone, capture processes included. Linux only.

python benchmarks/live.py --data DIR [--yamnet FILE.tflite] [start] [cost] [onset] [sources]
"""

import argparse
import csv
import os
import re
import statistics
import subprocess
import sys
import tempfile
import termios
import threading
import time
from pathlib import Path
from typing import Self

import numpy as np
import soundfile
import soxr

from soundmon_train.data.split import split_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from servers import VirtualMicrophone, wait_until
from sounds import RATE, in_room

LISTEN = [str(Path(sys.executable).with_name("soundmon")), "listen"]
MEASURED_S = 30
CLIP_S, SLOT_S = 1.5, 6.0
LABELS = {"dog": "dog bark", "car_horn": "car horn"}

# The usual live YAMNet script: 0.975 s windows every 0.48 s, on one thread.
PEER = """
import sys, numpy as np, sounddevice, soxr
from ai_edge_litert.interpreter import Interpreter
net = Interpreter(sys.argv[1], num_threads=1)
net.allocate_tensors()
given, taken = net.get_input_details()[0]["index"], net.get_output_details()[0]["index"]
resampler, window = soxr.ResampleStream(48000, 16000, 1), np.zeros(15600, "f4")
with sounddevice.InputStream(48000, 23040, channels=1, latency=0.48) as stream:
    print("listening", flush=True)
    while True:
        window = np.concatenate([window, resampler.resample_chunk(stream.read(23040)[0][:, 0])])[-15600:]
        net.set_tensor(given, window)
        net.invoke()
        print(net.get_tensor(taken).argmax(), flush=True)
"""


class Watched:
    """A command on a terminal of its own, with the time at which each piece of its output came."""

    def __init__(self, command: list[str], microphone: VirtualMicrophone, size: tuple[int, int] = (24, 80)) -> None:
        self._home = tempfile.TemporaryDirectory()
        self._terminal, far_end = os.openpty()
        termios.tcsetwinsize(far_end, size)
        environment = microphone.environment | {"SOUNDMON_HOME": self._home.name, "TERM": "xterm-256color"}
        self.output: list[tuple[float, str]] = []
        started_s = time.time()
        self._process = subprocess.Popen(command, env=environment, stdout=far_end, stderr=far_end)
        os.close(far_end)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.start_s = wait_until(lambda: self.first("listening")) - started_s

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.wait()
        self._reader.join(5)
        os.close(self._terminal)
        self._home.cleanup()

    def first(self, words: str, after_s: float = 0.0) -> float | None:
        return next((at_s for at_s, text in list(self.output) if at_s > after_s and words in text), None)

    def cost(self) -> str:
        time.sleep(10)  # past the imports that the first event causes
        cpu_s, started_s = self._cpu_s(), time.monotonic()
        time.sleep(MEASURED_S)
        share = (self._cpu_s() - cpu_s) / (time.monotonic() - started_s)
        peaks_kb = [re.search(r"VmHWM:\s+(\d+)", (p / "status").read_text())[1] for p in self._processes()]
        return f"{share:.2%} of a core, {sum(map(int, peaks_kb)) * 1024 / 1e6:.0f} MB in {len(peaks_kb)} processes"

    def _processes(self) -> list[Path]:
        own = Path(f"/proc/{self._process.pid}")
        return [own, *(Path("/proc", pid) for path in own.glob("task/*/children") for pid in path.read_text().split())]

    def _cpu_s(self) -> float:
        return sum(int(f.read_text().split()[0]) for p in self._processes() for f in p.glob("task/*/schedstat")) / 1e9

    def _read(self) -> None:
        try:
            while data := os.read(self._terminal, 1 << 16):
                self.output.append((time.time(), data.decode(errors="replace")))
        except OSError:  # the command has ended
            return


def held_out_scene(data: Path) -> tuple[np.ndarray, list[tuple[float, str]]]:
    """A bark or horn every few seconds, each cut to begin where it comes within 20 dB of its peak."""
    with (data / "ESC-50/meta/esc50.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["category"] in LABELS]
    placed, onsets = [], []
    for row in (row for row in rows if split_of(f"freesound/{row['src_file']}") == "test"):
        samples, rate = soundfile.read(data / "ESC-50/audio" / row["filename"], dtype="float32")
        samples = soxr.resample(samples, rate, RATE) * 0.2 / np.abs(samples).max()
        onsets.append((2 + len(placed) * SLOT_S, LABELS[row["category"]]))
        placed.append((onsets[-1][0], samples[np.argmax(np.abs(samples) > 0.02) :][: round(CLIP_S * RATE)]))
    return in_room(len(placed) * SLOT_S + 2, *placed), onsets


def play_timed(microphone: VirtualMicrophone, scene: np.ndarray) -> float:
    """Plays it all, and returns when its first sample reached the microphone, by a second recorder."""
    command = [
        "parec",
        "-d",
        "mic.monitor",
        "--format=float32le",
        f"--rate={RATE}",
        "--channels=1",
        "--latency-msec=10",
    ]
    with subprocess.Popen(command, env=microphone.environment, stdout=subprocess.PIPE) as parec:
        parec.stdout.read(4)
        microphone.play(scene)
        frames, origin_s = 0, np.inf
        while frames < len(scene):
            block = np.frombuffer(parec.stdout.read(RATE // 100 * 4), np.float32)
            frames += len(block) if frames else np.count_nonzero(block)
            origin_s = min(origin_s, time.time() - frames / RATE) if frames else origin_s
        parec.kill()
    return origin_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds ESC-50")
    parser.add_argument("--yamnet", help="YAMNet's TFLite file, to measure beside us")
    parser.add_argument("parts", nargs="*", default=["start", "cost", "onset", "sources"])
    arguments = parser.parse_args()
    scene, onsets = held_out_scene(arguments.data)
    if "start" in arguments.parts:
        times_s = []
        with VirtualMicrophone() as microphone:
            microphone.start()
            for _ in range(7):
                with Watched(LISTEN, microphone) as run:
                    times_s.append(run.start_s)
        print(f"start to listening: median {statistics.median(times_s):.2f} s, slowest {max(times_s):.2f} s of 7")
    if "cost" in arguments.parts:
        plain, quiet_room = [*LISTEN, "--plain"], in_room(len(scene) / RATE)
        runs = {"lines": (plain, (24, 80), scene), "lines, quiet room": (plain, (24, 80), quiet_room)}
        runs["dashboard, 80 x 24"] = (LISTEN, (24, 80), scene)
        runs["dashboard, 200 x 50"] = (LISTEN, (50, 200), scene)
        if arguments.yamnet:
            peer = [sys.executable, "-c", PEER, arguments.yamnet]
            runs |= {"YAMNet": (peer, (24, 80), scene), "YAMNet, quiet room": (peer, (24, 80), quiet_room)}
        for title, (command, size, sound) in runs.items():
            with VirtualMicrophone() as microphone, Watched(command, microphone.start(), size) as run:
                microphone.play(sound)
                print(f"{title}: {run.cost()}", flush=True)
    if "onset" in arguments.parts:
        with VirtualMicrophone() as microphone, Watched(LISTEN, microphone.start()) as run:
            origin_s = play_timed(microphone, scene)
        shown = [(run.first(f"● {label}", origin_s + at_s), origin_s + at_s) for at_s, label in onsets]
        delays_s = [seen_s - at_s for seen_s, at_s in shown if seen_s and seen_s - at_s < SLOT_S]
        median_s, tail_s = np.percentile(delays_s, [50, 95])
        print(f"onset to screen: median {median_s:.2f} s, 95% {tail_s:.2f} s; {len(delays_s)} of {len(onsets)} named")
    for count in (1, 8) if "sources" in arguments.parts else ():
        with VirtualMicrophone() as microphone:
            microphone.start()
            for index in range(count):
                microphone.plug(f"in{index}")
                microphone.play(scene[: 45 * RATE], into=f"in{index}")
            config = microphone.folder / "monitor.yaml"
            config.write_text("sources:\n" + "".join(f"  s{i}: {{input: in{i}}}\n" for i in range(count)))
            with Watched([*LISTEN, "--plain", "--config", str(config)], microphone) as run:
                cost = run.cost()
        said = "".join(text for _, text in run.output)
        losses = re.findall(r"\((\d+) gaps?, ([\d,]+) samples? lost", said)
        print(*re.findall(r".*: gap.*\n", said), sep="", end="")
        print(f"{count} sources: {cost}; gaps and lost samples of each: {' '.join(map('/'.join, losses))}")


if __name__ == "__main__":
    main()
