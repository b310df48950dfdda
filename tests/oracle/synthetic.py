#!/usr/bin/env python3
"""Inputs of the real size for timing, made with nothing but the standard library.

synthetic.py checkpoint DIR [--shape tiny|v10s]    with a tokenizer of mmBERT's size
synthetic.py request FILE                          a browser step with 250 click targets
"""

import argparse
import json
import math
import random
import shutil
import string
import struct
from collections.abc import Iterator
from pathlib import Path

from oracle import LAYA_CONFIG, SHAPES, Json

HERE = Path(__file__).parent
VOCABULARY = 256_000
MERGES = 580_000
SPECIAL = {
    "pad_token": "<pad>",
    "sep_token": "<eos>",
    "cls_token": "<bos>",
    "unk_token": "<unk>",
    "mask_token": "<mask>",
}
POOL = 100_003


def tensor_shapes(encoder: Json) -> Iterator[tuple[str, list[int]]]:
    d, f = encoder["hidden_size"], encoder["intermediate_size"]
    plain = {"embeddings.tok_embeddings": [encoder["vocab_size"], d], "embeddings.norm": [d], "final_norm": [d]}
    parts = {"attn.Wqkv": [3 * d, d], "attn.Wo": [d, d], "mlp.Wi": [2 * f, d], "mlp.Wo": [d, f], "mlp_norm": [d]}
    for layer in range(encoder["num_hidden_layers"]):
        plain |= {f"layers.{layer}.{part}": shape for part, shape in parts.items()}
        plain |= {f"layers.{layer}.attn_norm": [d]} if layer else {}
    yield from ((f"encoder.{name}.weight", shape) for name, shape in plain.items())
    yield from [("type_emb.weight", [3, d]), ("temperature", [3])]
    biased = {"scorer.0.": [d], "scorer.1.": [d, d], "scorer.3.": [1, d]}
    biased |= {"act_head.0.": [256, d + 4], "act_head.2.": [2, 256]}
    parts = {"self_attn.in_proj_": [3 * d, d], "self_attn.out_proj.": [d, d], "norm1.": [d], "norm2.": [d]}
    parts |= {"linear1.": [4 * d, d], "linear2.": [d, 4 * d]}
    biased |= {f"head.layers.{layer}.{part}": shape for layer in range(2) for part, shape in parts.items()}
    for prefix, shape in biased.items():
        yield from [(f"{prefix}weight", shape), (f"{prefix}bias", shape[:1])]


def write_weights(path: Path, encoder: Json, rng: random.Random) -> None:
    """Each tensor repeats one pool of noise. Its length is prime, so rows do not repeat with it."""
    noise = [rng.gauss(0, 1) for _ in range(POOL)]
    shapes = dict(tensor_shapes(encoder))
    header, end = {}, 0
    for name, shape in shapes.items():
        header[name] = {"dtype": "F16", "shape": shape, "data_offsets": [end, end := end + 2 * math.prod(shape)]}
    with path.open("wb") as file:
        text = json.dumps(header).encode()
        text += b" " * (-len(text) % 8)
        file.write(struct.pack("<Q", len(text)) + text)
        for name, shape in shapes.items():
            mean = float(len(shape) == 1 and name.endswith("weight"))
            # A strong scorer keeps the options from all being equally likely, which would hide most mistakes.
            spread = 0.1 if len(shape) == 1 else (10 if name == "scorer.3.weight" else 1) / math.sqrt(shape[1])
            count, start = math.prod(shape), rng.randrange(POOL)
            values = [mean + spread * value for value in (noise[start:] + noise[:start])[:count]]
            file.write((struct.pack(f"<{len(values)}e", *values) * (count // POOL + 1))[: 2 * count])


def write_tokenizer(folder: Path, rng: random.Random) -> None:
    """Made-up words, with as many entries, merges and bytes as mmBERT's."""
    tokens = dict.fromkeys([*SPECIAL.values(), *(f"<0x{byte:02X}>" for byte in range(256)), "▁", *string.printable])
    while len(tokens) < VOCABULARY:
        word = "▁" + "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 11)))
        tokens |= dict.fromkeys(part for at in range(1, len(word)) for part in (word[: at + 1], word[at:]))
    vocab = {token: number for number, token in enumerate(list(tokens)[:VOCABULARY])}
    splits = ((token[:at], token[at:]) for token in vocab for at in range(1, len(token)))
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [
            {"id": vocab[token], "content": token, "special": True, **flags} for token in SPECIAL.values()
        ],
        "normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True},
        "model": {
            "type": "BPE",
            "unk_token": "<unk>",
            "byte_fallback": True,
            "vocab": vocab,
            "merges": [pair for pair in splits if pair[0] in vocab and pair[1] in vocab][:MERGES],
        },
    }
    folder.mkdir(exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer, indent=2, ensure_ascii=False), encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "PreTrainedTokenizerFast", **SPECIAL}))


def write_checkpoint(folder: Path, shape: str, tokenizer: Path | None = None) -> None:
    rng = random.Random(0)
    encoder = {"model_type": "modernbert", "vocab_size": VOCABULARY, **SHAPES[shape]}
    (folder / "encoder").mkdir(parents=True, exist_ok=True)
    (folder / "encoder/config.json").write_text(json.dumps(encoder))
    write_weights(folder / "model.safetensors", encoder, rng)
    if tokenizer:
        shutil.copytree(tokenizer, folder / "tokenizer", dirs_exist_ok=True)
    else:
        write_tokenizer(folder / "tokenizer", rng)
    (folder / "rl_agent_config.json").write_text(json.dumps(LAYA_CONFIG))


def write_request(path: Path) -> None:
    request = json.loads((HERE / "wide-page.json").read_text(encoding="utf-8"))
    words = [word for word in request["state"]["page"]["text"].split() if word.isalpha()]
    rng = random.Random(0)
    labels = (" ".join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(250))
    criteria = {str(index): f"[{index}] {label} (link)" for index, label in enumerate(labels, 1)}
    request["questions"]["click_target"]["criteria"] = criteria
    path.write_text(json.dumps(request))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["checkpoint", "request"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--shape", choices=SHAPES, default="v10s")
    args = parser.parse_args()
    if args.what == "checkpoint":
        write_checkpoint(args.path, args.shape)
    else:
        write_request(args.path)


if __name__ == "__main__":
    main()
