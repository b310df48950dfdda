"""Fit the temperature of a trained model on shards that it has not seen, and fold it into the weights."""

import argparse
from pathlib import Path

import torch
from model import OPERATIONS, Model, Shape
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from train import action_loss, read

BINS = 10


def calibration_error(batches: list[tuple[Tensor, Tensor]], temperature: float) -> float:
    """The mean gap between the top choice's probability and how often it is right."""
    confidences, hits = [], []
    for offers, right in batches:
        confidence, choice = (offers / temperature).softmax(1).max(1)
        # Where several actions are right they share the probability, so no single one's can be judged.
        single = right.sum(1) == 1
        confidences.append(confidence[single])
        hits.append(right.gather(1, choice[:, None])[single, 0].float())
    confidence, hit = torch.cat(confidences), torch.cat(hits)
    gaps = torch.zeros(BINS + 1).index_add(0, (confidence * BINS).long(), confidence - hit)
    return float(gaps.abs().sum() / len(hit))


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("shards", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    with safe_open(args.model, "pt") as file:
        metadata = file.metadata()
    tensors = load_file(args.model)
    model = Model(
        Shape(**{name: int(size) for name, size in metadata.items() if name != "format"}), tensors["lexicon.vectors"]
    )
    model.restore(tensors)
    model.eval()

    batches, values_right = [], []
    for shard in sorted(args.shards.glob("*.safetensors")):
        for batch in read(shard, torch.device("cpu")):
            offers, ends, spans, _ = model(batch)
            batches.append((offers, batch.right))
            values_right.append((ends.argmax(1) == spans).all(1)[spans[:, 0] > 0])

    def total_loss(temperature: float) -> float:
        return sum(float(action_loss(offers / temperature, right).sum()) for offers, right in batches)

    temperature = min((step / 50 for step in range(25, 101)), key=total_loss)
    choices = [(offers.argmax(1, keepdim=True), right) for offers, right in batches]
    shares = {
        "whole action": [right.gather(1, choice) for choice, right in choices],
        "operation": [
            right.view(len(right), -1, OPERATIONS).any(1).gather(1, choice % OPERATIONS) for choice, right in choices
        ],
        "text": values_right,
    }
    for name, hits in shares.items():
        print(f"{name}: {float(torch.cat(hits).float().mean()):.3f} right of {len(torch.cat(hits))}")
    print(f"temperature {temperature}: calibration error {calibration_error(batches, temperature):.3f}")
    for name in ("operations.weight", "operations.bias"):
        tensors[name] /= temperature
    save_file(tensors, args.out, metadata)


if __name__ == "__main__":
    main()
