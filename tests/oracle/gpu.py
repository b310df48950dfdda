#!/usr/bin/env python3
"""Checks and times Katai's GPU backends on this machine. Run it from the folder that `cargo xtask gpu-kit` makes.

It needs no Rust, no network and no packages. `laya` and `laya-cuda` are timed too where they are installed.
It fails if no GPU could be used, or if a probability is further than the limit from Katai's on the CPU at f32.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from oracle import SHAPES, Json
from synthetic import HERE, write_checkpoint, write_request

LIMIT = 0.02
# Checks run in one round: a near tie in a heat may fall either way, and would move the whole final.
ONE_ROUND = 255
PEERS = {"laya": "laya", "laya-cuda": "laya_cuda"}


class Failed(Exception):
    pass


def run(*command: object) -> Json:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise Failed(done.stderr.strip().rpartition("\n")[2] or f"it ended with status {done.returncode}")
    return json.loads(done.stdout)


def probabilities(response: Json) -> list[float]:
    return [
        p
        for answer in response["answers"].values()
        for p in answer.get("probabilities", {0: answer.get("noul")}).values()
    ]


class Bench:
    def __init__(self, folder: Path, args: argparse.Namespace) -> None:
        self.checkpoint, self.runs = folder / "checkpoint", args.runs
        write_checkpoint(self.checkpoint, args.shape, HERE / "tokenizer")
        write_request(folder / "250-options.json")
        self.requests = [
            *(HERE / f"{name}.json" for name in ["short", "mixed", "wide-page"]),
            folder / "250-options.json",
        ]

    def decide(self, request: Path, width: int, *more: object) -> Json:
        return run(HERE / "katai", "decide", request, "--checkpoint", self.checkpoint, "--max-options", width, *more)

    def usable(self, device: str) -> bool:
        try:
            response = self.decide(self.requests[0], ONE_ROUND, "--device", device)
        except Failed as failure:
            print(f"--device {device}: {failure}")
            if "cannot run on" in str(failure):
                return False
            raise
        print(f"--device {device}: {response['device']}, ready in {response['load_ms']:.0f} ms")
        return True

    def check(self, devices: list[str]) -> bool:
        print(f"\n| Request | Device | Largest difference (limit {LIMIT}) |\n|---|---|---|")
        gaps = []
        for request in self.requests:
            expected = probabilities(self.decide(request, ONE_ROUND, "--device", "cpu", "--precision", "f32"))
            for device in devices:
                # The third answer is the replay of a kept plan.
                actual = probabilities(self.decide(request, ONE_ROUND, "--device", device, "--repeat", 3))
                gaps.append(max(abs(ours - theirs) for ours, theirs in zip(actual, expected, strict=True)))
                print(f"| {request.stem} | {device} | {gaps[-1]:.4f} |", flush=True)
        return max(gaps) <= LIMIT

    def time(self, devices: list[str]) -> None:
        print("\n| Request | Options at a time | Runtime | Median |\n|---|---|---|---|")
        for request, width in [(self.requests[2], 12), *((request, 60) for request in self.requests)]:
            for device in devices:
                median = self.decide(request, width, "--device", device, "--repeat", self.runs)["latency_ms"]
                print(f"| {request.stem} | {width} | Katai, {device} | {median:.2f} ms |", flush=True)
            for runtime in (runtime for runtime, module in PEERS.items() if find_spec(module)):
                print(f"| {request.stem} | {width} | {runtime} | {self.time_peer(runtime, request, width)} |")

    def time_peer(self, runtime: str, request: Path, width: int) -> str:
        options = ["--device", "cuda", "--runtime", runtime, "--max-options", width, "--warmup", 5, "--runs", self.runs]
        try:
            result = run(sys.executable, HERE / "oracle.py", "time", self.checkpoint, request, *options)
        except Failed as failure:
            return f"failed: {failure}"
        return f"{result['latency_ms']:.2f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--shape", choices=SHAPES, default="v10s")
    parser.add_argument("--runs", type=int, default=51)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), args)
        bench.usable("auto")
        devices = [device for device in ["cuda", "metal", "wgpu"] if bench.usable(device)]
        if not devices:
            sys.exit("No GPU could be used.")
        right = bench.check(devices)
        bench.time(devices)
    sys.exit(None if right else "A GPU's answers are too far from the CPU's.")


if __name__ == "__main__":
    main()
