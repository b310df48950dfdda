"""Make the built-in model from the bundle that this script is in: rounds of playing and training, then calibration."""

import argparse
import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent
SIMULATED_SHARE = 0.22
PRACTICE_SHARE = 0.25
ONE_HELD_APART_IN = 12
SHARDS_A_SEED = 1_000_000


def run(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True, cwd=BUNDLE)


def is_held_apart(sketch: Path) -> bool:
    return int(hashlib.md5(sketch.name.encode()).hexdigest()[:4], 16) % ONE_HELD_APART_IN == 0


def play(out: str, first: int, shards: int, *sources: object) -> None:
    shutil.rmtree(BUNDLE / out, ignore_errors=True)
    run("./katai-train", "simulate", "lexicon.safetensors", out, f"--seed={first}", f"--shards={shards}", *sources)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to train.py.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=3, help="after the first, the model also plays")
    parser.add_argument("--shards", type=int, default=150, help="for each round; one is 8,192 examples and 90 MB")
    args, training = parser.parse_known_args()
    sketches = sorted((BUNDLE / "sketches").glob("*.txt"))
    taught = [sketch for sketch in sketches if not is_held_apart(sketch)]
    first = args.seed * SHARDS_A_SEED
    for index in range(args.rounds):
        trained = BUNDLE / "trained.safetensors"
        pupil = ["--pupil", trained, "--practice", PRACTICE_SHARE] if trained.exists() else []
        mix = ["--pages", "pages", "--simulated", SIMULATED_SHARE, *pupil]
        play("data", first + index * args.shards, args.shards, *mix, "--sketch", *taught)
        resume = ["--resume", trained] if trained.exists() else []
        run(
            sys.executable,
            "train.py",
            "lexicon.safetensors",
            "data",
            trained,
            f"--seed={first + index}",
            *resume,
            *training,
        )
    play("held", first + args.rounds * args.shards, 1, "--sketch", *filter(is_held_apart, sketches))
    run(sys.executable, "calibrate.py", "trained.safetensors", "held", "builtin.safetensors")
    run(sys.executable, "evaluate.py", "builtin.safetensors", "held")


if __name__ == "__main__":
    main()
