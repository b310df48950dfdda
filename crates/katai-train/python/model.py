"""The built-in model. Its layers are those of Laya's head, so Katai's engine runs both with one definition."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

FACTS = 576
RELATIONS = 256
OPERATIONS = 14
OWN_WORDS = 8
UNKNOWN_WORD = 1
# The vocabulary starts with marks, digits and the commonest words.
GRAMMAR_WORDS = 130
WORD_BUCKETS = 1021
VECTOR_UNIT = 400
NEVER = -1e4


@dataclass(frozen=True)
class Shape:
    width: int = 128
    layers: int = 5
    heads: int = 8
    feed_forward: int = 384
    pointer: int = 96
    # The commonest words get a learned correction; the rest keep the base model's vector alone.
    tuned_words: int = 2500


@dataclass
class Batch:
    ids: Tensor
    facts: Tensor
    links: Tensor
    distances: Tensor
    offered: Tensor
    right: Tensor
    pointable: Tensor
    spans: Tensor

    @classmethod
    def unpack(cls, stored: dict[str, Tensor], device: torch.device) -> "Batch":
        def operations(name: str) -> Tensor:
            return (stored[name].int()[..., None] >> torch.arange(OPERATIONS) & 1).bool().flatten(1)

        links, distances = stored["relations"].long().unbind(-1)
        facts = torch.from_numpy(np.unpackbits(stored["facts"].numpy(), axis=-1))
        parts = (stored["ids"].long(), facts, links, distances, operations("offered"), operations("right"))
        return cls(*(part.to(device) for part in (*parts, stored["pointable"], stored["spans"].long())))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Tensor | slice) -> "Batch":
        return Batch(*(part[index] for part in vars(self).values()))


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.in_proj_weight = nn.Parameter(torch.randn(3 * shape.width, shape.width) * 0.5 * shape.width**-0.5)
        self.in_proj_bias = nn.Parameter(torch.zeros(3 * shape.width))
        self.out_proj = nn.Linear(shape.width, shape.width)

    def forward(self, rows: Tensor, bias: Tensor) -> Tensor:
        batch, length, width = rows.shape
        projected = functional.linear(rows, self.in_proj_weight, self.in_proj_bias)
        query, key, value = projected.view(batch, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4).flatten(1, 2)
        logits = torch.baddbmm(bias, query, key.transpose(1, 2), alpha=(width // self.heads) ** -0.5)
        mixed = (logits.softmax(-1) @ value).view(batch, self.heads, length, -1)
        return self.out_proj(mixed.transpose(1, 2).reshape(batch, length, width))


class Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(shape.width), nn.LayerNorm(shape.width)
        self.self_attn = Attention(shape)
        self.linear1 = nn.Linear(shape.width, shape.feed_forward)
        self.linear2 = nn.Linear(shape.feed_forward, shape.width)

    def forward(self, rows: Tensor, bias: Tensor) -> Tensor:
        rows = rows + self.self_attn(self.norm1(rows), bias)
        return rows + self.linear2(self.linear1(self.norm2(rows)).relu_())


class Pointer(nn.Module):
    """Scores each word of the goal as the first and the last of a field's value. Row 0 stands for no value."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.field = nn.Linear(shape.width, shape.pointer)
        self.word = nn.Linear(shape.width, shape.pointer)
        self.links = nn.Embedding(RELATIONS, shape.pointer)
        self.distances = nn.Embedding(RELATIONS, shape.pointer)
        self.ends = nn.Linear(shape.pointer, 2)

    def forward(self, rows: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        example, row = (batch.spans[..., 0] >= 0).nonzero(as_tuple=True)
        reach = int(batch.pointable.sum(1).max())
        hidden = self.field(rows[example, row])[:, None] + self.word(rows[:, :reach])[example]
        hidden = hidden + self.links(batch.links[example, row, :reach])
        hidden = hidden + self.distances(batch.distances[example, row, :reach])
        logits = self.ends(hidden.relu()).float().masked_fill(~batch.pointable[example, :reach, None], NEVER)
        return logits, batch.spans[example, row], example


class Model(nn.Module):
    vectors: Tensor

    def __init__(self, shape: Shape, vectors: Tensor) -> None:
        super().__init__()
        self.shape = shape
        self.register_buffer("vectors", vectors.float() / VECTOR_UNIT, persistent=False)
        self.facts = nn.Parameter(torch.randn(FACTS, shape.width) * 0.15)
        self.tuned = nn.Parameter(torch.zeros(shape.tuned_words, shape.width))
        self.own = nn.Linear(vectors.shape[1], shape.width)
        self.context = nn.Linear(vectors.shape[1], shape.width)
        nn.init.normal_(self.own.weight, std=0.4)
        self.links = nn.Parameter(torch.randn(RELATIONS, shape.heads))
        self.distances = nn.Parameter(torch.randn(RELATIONS, shape.heads))
        self.head = nn.ModuleDict({"layers": nn.ModuleList(Layer(shape) for _ in range(shape.layers))})
        self.final_norm = nn.LayerNorm(shape.width)
        self.operations = nn.Linear(shape.width, OPERATIONS)
        self.pointer = Pointer(shape)

    @classmethod
    def exported(cls, tensors: dict[str, Tensor], metadata: dict[str, str]) -> "Model":
        shape = Shape(**{field.name: int(metadata[field.name]) for field in fields(Shape)})
        model = cls(shape, tensors["lexicon.vectors"])
        model.restore(tensors)
        return model.eval()

    def restore(self, exported: dict[str, Tensor]) -> None:
        self.load_state_dict({name: tensor for name, tensor in exported.items() if not name.startswith("lexicon.")})

    def hide_words(self, ids: Tensor) -> Tensor:
        """Hide a word all through an example, so that the model follows matches and does not learn apps by heart."""
        rolls = torch.rand(len(ids), WORD_BUCKETS, device=ids.device).gather(1, ids.flatten(1) % WORD_BUCKETS)
        shares = torch.where(ids < GRAMMAR_WORDS, 0.02, torch.where(ids < self.shape.tuned_words, 0.09, 0.25))
        hidden = ids.masked_fill((rolls.view_as(ids) < shares) & (ids > 0), UNKNOWN_WORD)
        # The text around a control differs most from site to site.
        hidden[..., OWN_WORDS:] *= torch.rand_like(ids[..., :1], dtype=torch.float) > 0.3
        return hidden

    def embed(self, batch: Batch) -> Tensor:
        ids = batch.ids.flatten(0, 1)
        if self.training:
            ids = self.hide_words(batch.ids).flatten(0, 1)
        own, context = ids[:, :OWN_WORDS], ids[:, OWN_WORDS:]

        def pool(bag: Tensor, table: Tensor, count_of: Tensor) -> Tensor:
            total = functional.embedding_bag(bag, table, mode="sum")
            return total * (count_of > 0).sum(1, keepdim=True).clamp(min=1).rsqrt()

        tuned = own.masked_fill(own >= self.shape.tuned_words, 0)
        rows = self.own(pool(own, self.vectors, own)) + self.context(pool(context, self.vectors, context))
        rows = rows + pool(tuned, self.tuned * (torch.arange(len(self.tuned), device=ids.device) > 0)[:, None], own)
        facts = batch.facts.flatten(0, 1).float()
        if self.training:
            # Real pages leave out what simulated ones always mark, so no fact may be indispensable.
            known = torch.rand(len(batch), 1, FACTS, device=facts.device) > 0.04
            facts = facts * known.expand_as(batch.facts).flatten(0, 1)
        return (rows + facts @ self.facts).view(*batch.ids.shape[:2], -1)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The logit of each offer. Then for each value to learn: its ends' logits, its true ends and its example."""
        rows = self.embed(batch)
        count, length, _ = rows.shape
        pairs = self.links.T.contiguous().index_select(1, batch.links.flatten())
        pairs = pairs + self.distances.T.contiguous().index_select(1, batch.distances.flatten())
        padding = torch.where(batch.facts.amax(-1) > 0, 0, NEVER)[:, None, None]
        bias = pairs.view(-1, count, length, length).transpose(0, 1) + padding
        if torch.is_autocast_enabled(rows.device.type):
            rows = rows.bfloat16()
        bias = bias.to(rows.dtype).flatten(0, 1)
        for layer in self.head["layers"].children():
            rows = layer(rows, bias)
        rows = self.final_norm(rows)
        offers = self.operations(rows).float().flatten(1).masked_fill(~batch.offered, NEVER)
        return offers, *self.pointer(rows, batch)
