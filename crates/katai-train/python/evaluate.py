"""Score a model's single steps on shards, beside word matching, and find what each fact adds."""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from model import OPERATIONS, Batch, Model
from safetensors.torch import load_file
from torch import Tensor
from train import metadata_of, read_all

BINS = 10
CLICK, TYPE_TEXT, SELECT, DONE = 0, 1, 3, 12

Chooser = Callable[[Batch], Tensor]
FactIds = dict[str, list[int]]


@dataclass
class Steps:
    """One value a step, or for `element` a step that has a target."""

    action: Tensor
    operation: Tensor
    element: Tensor
    confidence: Tensor
    has_one_answer: Tensor

    @classmethod
    def judge(cls, choose: Chooser, batches: list[Batch]) -> "Steps":
        columns = []
        for batch in batches:
            probabilities = choose(batch).softmax(1)
            confidence, choice = probabilities.max(1, keepdim=True)
            right = batch.right.view(len(batch), -1, OPERATIONS)
            row = probabilities.view_as(right)[:, 1:].sum(2).argmax(1, keepdim=True) + 1
            element = right.any(2).gather(1, row)[~right[:, 0].any(1)]
            operation = right.any(1).gather(1, choice % OPERATIONS)
            columns.append((batch.right.gather(1, choice), operation, element, confidence, batch.right.sum(1) <= 1))
        return cls(*(torch.cat(column).flatten() for column in zip(*columns, strict=True)))

    def reliability(self) -> list[tuple[float, float, int]]:
        """Mean confidence, share right and count, by bin. Right actions that share a probability are left out."""
        confidence, hit = self.confidence[self.has_one_answer], self.action[self.has_one_answer]
        bins = (confidence * BINS).long().clamp(max=BINS - 1)
        return [
            (share(confidence[bins == at]), share(hit[bins == at]), int((bins == at).sum())) for at in bins.unique()
        ]

    def calibration_error(self) -> float:
        gaps = sum(abs(confidence - right) * count for confidence, right, count in self.reliability())
        return gaps / int(self.has_one_answer.sum())

    def __str__(self) -> str:
        shares = (f"{name} {share(getattr(self, name)):.3f}" for name in ("action", "operation", "element"))
        return ", ".join(shares)


def share(values: Tensor) -> float:
    return float(values.float().mean())


def word_matching(facts: FactIds) -> Chooser:
    """Use the unused element that matches the goal best, and stop when none does."""

    def choose(batch: Batch) -> Tensor:
        ranks = batch.facts[..., facts["element: rank"]].float()
        relevance = ranks @ torch.arange(ranks.shape[-1], 0, -1.0)
        relevance = relevance * (batch.facts[..., facts["element: used"]].sum(-1) == 0)
        logits = torch.full((*relevance.shape, OPERATIONS), -50.0)
        logits[..., [CLICK, TYPE_TEXT, SELECT]] = relevance[..., None] * 10 + torch.tensor([0.0, 5.0, 5.0])
        logits[:, 0, DONE] = 19
        return logits.flatten(1).masked_fill(~batch.offered, -torch.inf)

    return choose


def without(model: Model, ids: list[int]) -> Chooser:
    hidden = torch.tensor(ids, dtype=torch.long)
    return lambda batch: model(replace(batch, facts=batch.facts.index_fill(2, hidden, 0)))[0]


def plot(steps: Steps, path: Path) -> None:
    from matplotlib import pyplot

    confidences, shares, counts = zip(*steps.reliability(), strict=True)
    figure, axes = pyplot.subplots(figsize=(4, 4), layout="constrained")
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.plot(confidences, shares, marker="o")
    for point in zip(confidences, shares, counts, strict=True):
        axes.annotate(str(point[2]), point[:2], xytext=(-4, 7), textcoords="offset points", fontsize=8, ha="right")
    axes.set(xlabel="Confidence", ylabel="Share right", title="Reliability, with steps in each bin")
    figure.savefig(path, dpi=110)


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("shards", type=Path)
    parser.add_argument("--plot", type=Path, help="draw the reliability plot to this file")
    parser.add_argument("--ablate", action="store_true", help="score again without each fact")
    args = parser.parse_args()
    model = Model.exported(load_file(args.model), metadata_of(args.model))
    batches = read_all(args.shards)
    facts: FactIds = json.loads(metadata_of(next(args.shards.glob("*.safetensors")))["facts"])

    steps = Steps.judge(without(model, []), batches)
    values = [model(batch)[1:3] for batch in batches]
    texts = torch.cat([(ends.argmax(1) == spans).all(1)[spans[:, 0] > 0] for ends, spans in values])
    listed = torch.cat([batch.right.any(1) for batch in batches])
    print(f"{len(steps.action)} steps, of which {share(listed):.3f} have a right action on the shortlist")
    print(f"model: {steps}, text {share(texts):.3f}, calibration error {steps.calibration_error():.3f}")
    print(f"word matching: {Steps.judge(word_matching(facts), batches)}")
    if args.plot:
        plot(steps, args.plot)
    if args.ablate:
        # A row's first fact only says what kind of row it is.
        names = [name for name in facts if len(set(name.split(": "))) > 1]
        losses = {name: share(Steps.judge(without(model, facts[name]), batches).action) for name in names}
        for name in sorted(losses, key=losses.__getitem__):
            print(f"{share(steps.action) - losses[name]:+.3f} {name}")


if __name__ == "__main__":
    main()
