"""Distil one vector a word from the base model, and store them with the vocabulary and the thesaurus."""

import argparse
import re
from collections import Counter
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer

BASE_MODEL = "ibm-granite/granite-embedding-small-english-r2"
# Only its list of words is used: the base model splits many everyday ones.
WORD_LIST = "google-bert/bert-base-uncased"
THESAURUS_FILES = ["thesaurus.txt", "synonyms.txt", "cues.txt"]
SKETCHES = Path(__file__).parent.parent / "sketches"
DATA = Path(__file__).parent.parent / "data"
WIDTH = 160
UNIT = 400  # The stored length of each vector; `Lexicon` divides by it.
MARKS = list(",.;:!?()[]=-+>/&×✕«»‹›←→⋮…")
# Sample text stands for words never seen, and lists are not usage, so neither earns a word its fine-tuning.
UNCOUNTED_FILES = {"values.toml", "synonyms.txt", "cues.txt"}


def vocabulary(tokens: list[str]) -> list[str]:
    """The words of interfaces and goals first, commonest first, then the base model's whole words."""
    counts: Counter[str] = Counter()
    for path in sorted(DATA.iterdir()):
        if path.name not in UNCOUNTED_FILES:
            text = re.sub(r'^names = .*$|values = "[^"]*"|\{\w+\}', " ", path.read_text(), flags=re.MULTILINE)
            counts.update(re.findall(r"[a-z]+", text.lower()))
    whole_words = sorted({token[1:].lower() for token in tokens if re.fullmatch("Ġ[A-Za-z]+", token)})
    return list(dict.fromkeys([*MARKS, *"0123456789", *(word for word, _ in counts.most_common()), *whole_words]))


def rarer_words() -> list[str]:
    listed = {token for token in AutoTokenizer.from_pretrained(WORD_LIST).get_vocab() if re.fullmatch("[a-z]+", token)}
    names = r"\{\w+\}|>\w+|^(?:page|part|popup|dialog|panel|table|let| +use| +at| *) \w+"
    texts = (re.sub(names, " ", path.read_text(), flags=re.MULTILINE) for path in SKETCHES.glob("*.txt"))
    return sorted(listed | {word for text in texts for word in re.findall("[a-z]{3,}", text.lower())})


@torch.inference_mode()
def distil() -> tuple[list[str], torch.Tensor]:
    tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL)
    model = AutoModel.from_pretrained(BASE_MODEL, dtype=torch.float32)
    common = vocabulary(list(tokenizer.get_vocab()))
    words = list(dict.fromkeys(common + rarer_words()))
    spaced = [f" {word}" for word in words]
    lengths = torch.tensor([len(ids) for ids in tokenizer(spaced)["input_ids"]])
    vectors = torch.empty(len(words), model.config.hidden_size)
    for batch in lengths.argsort(stable=True).split(512):
        with torch.autocast("cpu", torch.bfloat16):
            output = model(**tokenizer([spaced[index] for index in batch], padding=True, return_tensors="pt"))
        vectors[batch] = output.last_hidden_state[:, 0].float()

    # Half-whitening spreads the vectors out, so that unrelated words have a cosine near zero.
    vectors = torch.nn.functional.normalize(vectors)
    vectors -= vectors[: len(common)].mean(0)
    _, strengths, axes = torch.linalg.svd(vectors[: len(common)], full_matrices=False)
    vectors = torch.nn.functional.normalize(vectors @ axes[:WIDTH].T / strengths[:WIDTH].sqrt())
    return ["<pad>", "<unk>", *words], torch.cat([torch.zeros(2, WIDTH), vectors])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    words, vectors = distil()
    thesaurus = b"".join((DATA / name).read_bytes() for name in THESAURUS_FILES)
    texts = {"lexicon.words": "\n".join(words).encode(), "lexicon.thesaurus": thesaurus}
    tensors = {name: torch.frombuffer(bytearray(text), dtype=torch.uint8) for name, text in texts.items()}
    tensors["lexicon.vectors"] = (vectors * UNIT).round().clamp(-127, 127).to(torch.int8).contiguous()
    save_file(tensors, args.out)


if __name__ == "__main__":
    main()
