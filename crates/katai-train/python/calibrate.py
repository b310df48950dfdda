"""Fit the temperature of a trained model on shards that it has not seen, and fold it into the weights."""

import argparse
from pathlib import Path

import torch
from model import Model
from safetensors.torch import load_file, save_file
from train import action_loss, metadata_of, read_all


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("shards", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    tensors, metadata = load_file(args.model), metadata_of(args.model)
    model = Model.exported(tensors, metadata)
    batches = [batch[batch.right.any(1)] for batch in read_all(args.shards)]
    scored = [(model(batch)[0], batch.right) for batch in batches]

    def total_loss(temperature: float) -> float:
        return sum(float(action_loss(offers / temperature, right).sum()) for offers, right in scored)

    temperature = min((step / 50 for step in range(25, 151)), key=total_loss)
    print(f"temperature {temperature}")
    for name in ("operations.weight", "operations.bias"):
        tensors[name] /= temperature
    save_file(tensors, args.out, metadata)


if __name__ == "__main__":
    main()
