"""The graph branch in PyTorch, for a graph with times. Sampling is batched tensor code too."""

from dataclasses import dataclass

import torch
from torch.nn import functional

HEAD_SIZE, NORM_EPSILON, COUNT_SCALE = 32, 1e-5, 0.25
LATEST_TRIPLES, LATEST_EDGES, HALF_LIFE, SMOOTHING, EVIDENCE_SCALE = 32768, 256, 0.1, 30, 0.25
RANKED_EDGES, PRODUCT_WEIGHT, LEAST_FREQUENCY, BUSY_EDGES = 16384, 8, 0.1, 4
RECURRING_SMOOTHING, ONCE_SMOOTHING = 30, 3


@dataclass
class Bags:
    """The sampled edges of some nodes, one node's after another's."""

    counts: torch.Tensor  # of all its edges
    offsets: torch.Tensor
    owners: torch.Tensor
    kinds: torch.Tensor
    partners: torch.Tensor
    positions: torch.Tensor

    def summarise(self, table, relations):
        size = COUNT_SCALE * torch.log1p(self.counts)[:, None] * table[2 * relations]
        return size + functional.embedding_bag(self.kinds, table, self.offsets)

    def by_kind(self, relations, weights=None):
        """[node, outgoing or incoming, relation]"""
        nodes, size = len(self.counts), 2 * relations
        cells = self.owners * size + self.kinds
        return torch.bincount(cells, weights, nodes * size).view(nodes, 2, -1)


class Edges:
    """Sorted by a key, then by position."""

    def __init__(self, keys, kinds, partners, positions):
        self.span = len(keys)
        self.keys, order = torch.sort(keys * self.span + positions, stable=True)
        self.columns = torch.stack([kinds, partners, positions])[:, order]

    def find(self, keys, first, end):
        low = torch.searchsorted(self.keys, keys * self.span + first)
        return low, torch.searchsorted(self.keys, keys * self.span + end) - low

    def take(self, keys, first, end, limit, latest=False):
        low, counts = self.find(keys, first, end)
        taken = counts.clamp(max=limit)
        owners = torch.repeat_interleave(taken)
        offsets = taken.cumsum(0) - taken
        within = torch.arange(len(owners), device=keys.device) - offsets[owners]
        if latest:
            chosen = (low + counts - taken)[owners] + within
        else:
            shift = (torch.rand(len(keys), device=keys.device) * counts).long()
            chosen = low[owners] + (within * counts[owners] + shift[owners]) // taken[owners]
        return Bags(counts, offsets, owners, *self.columns[:, chosen])


class Timeline:
    def __init__(self, stored, relations, settings, device):
        triples = stored["triples"].long()
        self.times, self.triples = triples[:, 3].tolist(), triples[:, :3].to(device)
        self.ends = stored["split_ends"].flatten().tolist()
        self.domains = stored["domains"].flatten().long().to(device)
        self.entities, self.relations, self.device = len(self.domains), relations, device
        self.slices, self.fan_out = settings["slices"], settings["fan-out"]
        self.moments = {}
        for position, time in enumerate(self.times):
            self.moments[time] = self.moments.get(time, (position,))[0], position + 1
        owners, partners = self.triples[:, ::2].flatten(), self.triples[:, [2, 0]].flatten()
        kinds = torch.stack([self.triples[:, 1], self.triples[:, 1] + relations], 1).flatten()
        positions = torch.arange(len(owners), device=device) // 2
        self.of_entity = Edges(owners, kinds, partners, positions)
        self.of_pair = Edges(owners * self.entities + partners, kinds, partners, positions)

    def moment(self, position):
        return self.moments[self.times[position]]

    def slice_bounds(self, cut):
        bounds, length = [cut], max(self.ends[0] >> self.slices, 1)
        for i in range(self.slices - 1):
            bounds.append(self.moment(max(bounds[-1] - (length << i), 0))[0])
        return torch.tensor([*bounds, 0], device=self.device)

    def future(self, first, end):
        """The distinct pairs, and which relations each has."""
        subjects, relations, objects = self.triples[first:end].T
        pairs, rows = torch.unique(subjects * self.entities + objects, return_inverse=True)
        truth = torch.zeros(len(pairs), self.relations, dtype=torch.bool, device=self.device)
        truth[rows, relations] = True
        return pairs, truth

    def exercise(self, batch):
        count = self.ends[0]
        length = min(self.ends[1] - count, count // 4)
        cut = self.moment(int(torch.randint(count // 8, count - length // 2, ())))[0]
        pairs, truth = self.future(cut, self.moment(min(cut + length, count) - 1)[1])
        chosen = torch.randint(len(pairs), (batch,), device=self.device)
        return cut, pairs[chosen], functional.normalize(truth[chosen].float(), p=1)

    def frequencies(self, first, cut):
        known = self.triples[max(first, 0) : cut, 1]
        return (torch.bincount(known, minlength=self.relations) + 1) / (len(known) + self.relations)

    def evidence(self, cut, pairs):
        shares = self.frequencies(cut - LATEST_TRIPLES, cut)
        shared = self.of_pair.take(pairs, 0, cut, LATEST_EDGES, latest=True)
        fading = torch.exp2((shared.positions - cut) / (HALF_LIFE * self.ends[0]))
        counts = [shared.by_kind(self.relations), shared.by_kind(self.relations, fading)]
        for entities in pairs // self.entities, pairs % self.entities:
            edges = self.of_entity.take(entities, 0, cut, LATEST_EDGES, latest=True)
            counts.append(edges.by_kind(self.relations))
        usual = torch.log(shares * self.relations).expand(len(pairs), 1, -1)
        unusual = torch.log1p(torch.cat(counts, 1) / (SMOOTHING * shares))
        return EVIDENCE_SCALE * torch.cat([usual, unusual], 1)

    def rank(self, cut, pairs, logits, settings):
        """Mixes in counting, and favours rare relations. Training does not use it."""
        recur, share = settings["facts-recur"], settings["counts-share"]
        smoothing = RECURRING_SMOOTHING if recur else ONCE_SMOOTHING
        frequencies = self.frequencies(0, cut)
        product = 1 / frequencies
        for side, ends in enumerate((pairs // self.entities, pairs % self.entities)):
            entities, rows = torch.unique(ends, return_inverse=True)
            edges = self.of_entity.take(entities, 0, cut, RANKED_EDGES, latest=True)
            counts = edges.by_kind(self.relations)[rows, side]
            product = product * (counts + smoothing * frequencies)
        shared = self.of_pair.take(pairs, 0, cut, RANKED_EDGES, latest=True)
        history = shared.by_kind(self.relations)[:, 0] * recur
        counted = history + PRODUCT_WEIGHT * functional.normalize(product, p=1)
        mixed = (1 - share) * logits.softmax(1) + share * functional.normalize(counted, p=1)
        weight = settings["rare-weight"] * torch.sqrt(1 + history.sum(1, keepdim=True) / BUSY_EDGES)
        return mixed * (1 + weight / (frequencies * self.relations + LEAST_FREQUENCY))

    def sample(self, cut, pairs, dropout):
        """A node is entity * slices + slice. Layers come last first."""
        bounds = self.slice_bounds(cut)
        slices = torch.arange(self.slices, device=self.device).repeat(len(pairs))
        keys = pairs.repeat_interleave(self.slices)
        history = self.of_pair.take(keys, bounds[slices + 1], bounds[slices], self.fan_out)
        ends = torch.stack([keys // self.entities, keys % self.entities]) * self.slices + slices
        nodes, end_rows = torch.unique(ends, return_inverse=True)
        layers = []
        for is_first in False, True:
            entities, slices = nodes // self.slices, nodes % self.slices
            bags = self.of_entity.take(entities, bounds[slices + 1], bounds[slices], self.fan_out)
            needed = torch.cat([entities, bags.partners])
            if not is_first:
                needed = needed * self.slices + torch.cat([slices, slices[bags.owners]])
            nodes, rows = torch.unique(needed, return_inverse=True)
            layers.append((slices, bags, rows[: len(slices)], rows[len(slices) :]))
        unmet = self.of_entity.find(nodes, 0, min(cut, self.ends[0]))[1] == 0
        strangers = unmet | (torch.rand(len(nodes), device=self.device) < dropout)
        inputs = nodes.masked_fill(strangers, self.entities), self.domains[nodes]
        return inputs, layers, end_rows, history, self.evidence(cut, pairs)


def swiglu(values):
    gate, up = values.chunk(2, -1)
    return functional.silu(gate) * up


def norm(values, gain):
    return functional.rms_norm(values, gain.shape, gain, NORM_EPSILON)


def encode(weights, stream):
    for block in 0, 1:
        prefix = f"encoder.{block}."
        own = {k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)}
        projected = norm(stream, own["attention_norm"]) @ own["query_key_value"].T
        heads = projected.view(*stream.shape[:2], 3, -1, HEAD_SIZE).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        stream = stream + attended @ own["attention_output"].T
        if block == 1:
            stream = stream[:, 0]
        gated = swiglu(norm(stream, own["feed_forward_norm"]) @ own["gate_up"].T)
        stream = stream + gated @ own["down"].T
    return norm(stream, weights["encoder.norm"])


def network(weights, nodes, sample):
    (_, domains), layers, end_rows, history, evidence = sample
    look_up, relations = functional.embedding, evidence.shape[2]
    markers = slice(2 * relations + 1, None)
    nodes = nodes + look_up(domains, weights["input.embeddings"])
    for layer, (slices, bags, own_rows, partner_rows) in enumerate(reversed(layers)):
        table = weights[f"sage.{layer}.embeddings"]
        own = look_up(slices, table[markers]) + look_up(own_rows, nodes)
        around = functional.embedding_bag(partner_rows, nodes, bags.offsets)
        sums = torch.cat([own, around + bags.summarise(table, relations)], 1)
        nodes = swiglu(sums @ weights[f"sage.{layer}.join"].T)
    table, shape = weights["tokens.embeddings"], (len(evidence), -1, nodes.shape[1])
    subjects, objects = look_up(end_rows, nodes)
    objects = objects + history.summarise(table, relations)
    sums = torch.cat([subjects.view(shape) + table[markers][:-1], objects.view(shape)], 2)
    classes = torch.cat([table[-1], torch.zeros_like(table[-1])]).expand(len(sums), 1, -1)
    vectors = encode(weights, torch.cat([classes, sums], 1) @ weights["tokens.join"].T)
    trusted = (vectors @ weights["head.trust"].T)[:, None] @ evidence
    return vectors @ weights["head.logits"].T + trusted[:, 0]


def forward(weights, sample, network=network):
    """The entities are looked up apart, since torch.compile cannot give a sparse gradient."""
    (entities, _), *_ = sample
    return network(weights, functional.embedding(entities, weights["entity"], sparse=True), sample)


def first_values(name, like):
    if name == "entity":
        return torch.zeros_like(like)
    if like.dim() == 1:
        return torch.ones_like(like)
    if name.endswith("embeddings"):
        return 0.5 * torch.randn_like(like)
    scale = 0.05 if name.startswith("head") else 0.3 if name.endswith(("output", "down")) else 1
    return scale * like.shape[1] ** -0.5 * torch.randn_like(like)
