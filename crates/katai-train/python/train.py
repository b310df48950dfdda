"""Train the built-in model on the shards that `katai-train simulate` writes, and export it for the engine."""

import argparse
import itertools
import random
import time
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import cast

import torch
from model import Batch, Model, Shape
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

MATRIX_RATE = 4e-3
OTHER_RATE = 3e-3
RELATION_RATE = 3e-2
WARM_UP_STEPS = 100
AVERAGED_STEPS = 500
BATCHES_A_REPORT = 400
# A part of a batch that fits the processor's cache.
CHUNK = 32
LEAST_LOSS = 0.03
# Of the pseudo-spherical score: 0 would be the log score, and 0.5 the spherical.
ROBUSTNESS = 0.3


def read(shard: Path, device: torch.device) -> Iterator[Batch]:
    stored: dict[str, dict[str, Tensor]] = {}
    for key, tensor in load_file(shard).items():
        index, name = key.split(".")
        stored.setdefault(index, {})[name] = tensor
    for index in random.sample(sorted(stored), len(stored)):
        yield Batch.unpack(stored[index], device)


def read_all(folder: Path) -> list[Batch]:
    return [batch for shard in sorted(folder.glob("*.safetensors")) for batch in read(shard, torch.device("cpu"))]


def metadata_of(path: Path) -> dict[str, str]:
    with safe_open(path, "pt") as file:
        return dict(file.metadata())


def stream(folder: Path, device: torch.device) -> Iterator[Batch]:
    """Always the shard read least often, so that shards written while training runs are used too."""
    reads: dict[Path, int] = {}
    while True:
        shard = min(sorted(folder.glob("*.safetensors")), key=lambda path: reads.get(path, 0))
        reads[shard] = reads.get(shard, 0) + 1
        yield from read(shard, device)


def action_loss(offers: Tensor, right: Tensor) -> Tensor:
    """The log score of the event that the chosen action is one of the right ones."""
    return -offers.log_softmax(1).masked_fill(~right, -torch.inf).logsumexp(1)


def score(model: Model, batch: Batch) -> Tensor:
    """For each example: the log score of its right actions, that of its values' ends, and whether each was right."""
    with torch.autocast(batch.ids.device.type, torch.bfloat16):
        offers, ends, spans, owners = model(batch)
    chosen_right = batch.right.gather(1, offers.argmax(1, keepdim=True))[:, 0]
    valued = spans[:, 0] > 0
    value_loss = functional.cross_entropy(ends, spans, reduction="none").sum(1)
    values = torch.stack([value_loss, (ends.argmax(1) == spans).all(1) & valued, valued], 1)
    values = values.new_zeros(len(batch), 3).index_add(0, owners, values)
    return torch.column_stack([action_loss(offers, batch.right), chosen_right, values])


def loss(scores: Tensor) -> Tensor:
    """The actions' score is bounded, so goals that nobody could follow take less of a small model.

    It is proper for the logits times 1 - ROBUSTNESS, a factor that calibrate.py folds in with the temperature.
    """
    return -torch.expm1(-ROBUSTNESS * scores[:, 0]) / ROBUSTNESS + 0.5 * scores[:, 2]


def learn(model: Model, batch: Batch) -> Tensor:
    """Add the batch's gradient, and return its mean scores.

    Most examples are soon easy. Only a sample of those is differentiated, weighted so that the gradient is unbiased.
    """
    with torch.no_grad():
        model.eval()
        scores = torch.cat([score(model, batch[start : start + CHUNK]) for start in range(0, len(batch), CHUNK)])
        model.train()
    chance = loss(scores).clamp(min=LEAST_LOSS)
    for _ in range(12):
        chance = (chance * CHUNK / chance.sum()).clamp(max=1)
    # Systematic sampling keeps the sample's size fixed, so the matrix kernels for its shape are reused.
    kept = torch.searchsorted(chance.cumsum(0), torch.arange(CHUNK, device=chance.device) + random.random())
    kept = kept.clamp(max=len(batch) - 1)
    (loss(score(model, batch[kept])) / chance[kept]).sum().div(len(batch)).backward()
    return scores.mean(0).cpu()


def describe(totals: Tensor, count: int) -> str:
    choice_loss, chosen_right, value_loss, values_right, values = (totals / count).tolist()
    actions = f"action loss {choice_loss:.3f} right {chosen_right:.3f}"
    return f"{actions}, value loss {value_loss:.3f} right {values_right / values:.3f}"


def optimisers(model: Model) -> list[torch.optim.Optimizer]:
    named = dict(model.named_parameters())
    matrices = [named.pop(name) for name in list(named) if name.startswith("head.") and named[name].dim() == 2]
    relations = [named.pop("links"), named.pop("distances")]
    tuned = {"params": [named.pop("tuned")], "weight_decay": 0.3}
    groups = [{"params": list(named.values())}, {"params": relations, "lr": RELATION_RATE}, tuned]
    return [
        torch.optim.Muon(matrices, lr=MATRIX_RATE, weight_decay=0.08, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(groups, lr=OTHER_RATE, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]


def export(model: Model, args: argparse.Namespace) -> None:
    metadata = {name: str(value) for name, value in asdict(model.shape).items()}
    metadata["format"] = metadata_of(next(args.shards.glob("*.safetensors")))["format"]
    weights = {name: tensor.half().cpu() for name, tensor in model.state_dict().items()}
    partial = args.out.with_suffix(".partial")
    save_file(weights | load_file(args.lexicon), partial, metadata)
    partial.replace(args.out)


def train(model: Model, batches: Iterator[Batch], args: argparse.Namespace) -> None:
    steppers = optimisers(model)
    groups = [(group, group["lr"] * args.rate) for stepper in steppers for group in stepper.param_groups]
    # The mean of recent weights does better on unseen apps than the last ones.
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / AVERAGED_STEPS))
    totals, started = torch.zeros(5), time.monotonic()
    for step in itertools.count(1):
        done = step / args.steps if args.minutes is None else (time.monotonic() - started) / (60 * args.minutes)
        if done > 1:
            break
        for group, rate in groups:
            group["lr"] = rate * min(step / WARM_UP_STEPS, 1, (1 - done) / args.cool_down + 0.01)
        for batch in itertools.islice(batches, args.accumulate):
            totals += learn(model, batch) / args.accumulate
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0 * args.accumulate)
        for stepper in steppers:
            stepper.step()
            stepper.zero_grad()
        average.update_parameters(model)
        if step % (BATCHES_A_REPORT // args.accumulate) == 0:
            report = describe(totals, BATCHES_A_REPORT // args.accumulate)
            print(f"step {step} at {time.monotonic() - started:.0f} s: {report}", flush=True)
            totals.zero_()
            export(cast(Model, average.module), args)
    print(f"trained on {step * args.accumulate} batches")
    export(cast(Model, average.module), args)


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lexicon", type=Path)
    parser.add_argument("shards", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--resume", type=Path, help="start from an exported model")
    parser.add_argument("--steps", type=int, default=15000)
    parser.add_argument("--minutes", type=float, help="train for this long instead of a number of steps")
    parser.add_argument("--accumulate", type=int, default=1, help="batches a step")
    parser.add_argument("--rate", type=float, default=1.0, help="scales the learning rates")
    parser.add_argument("--cool-down", type=float, default=0.6, help="the share of the run in which they fall")
    parser.add_argument("--seed", type=int, default=0)
    for field in fields(Shape):
        parser.add_argument(f"--{field.name.replace('_', '-')}", type=int, default=field.default)
    return parser.parse_args()


def main() -> None:
    args = parse_args()
    torch.set_flush_denormal(True)
    random.seed(args.seed)
    torch.manual_seed(args.seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    shape = Shape(**{field.name: getattr(args, field.name) for field in fields(Shape)})
    model = Model(shape, load_file(args.lexicon)["lexicon.vectors"]).to(device)
    if args.resume:
        model.restore(load_file(args.resume))
    train(model, stream(args.shards, device), args)


if __name__ == "__main__":
    main()
