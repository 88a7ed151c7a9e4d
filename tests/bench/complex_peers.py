"""ComplEx in PyTorch: as it is usually written, and as it is written for speed.

A run's time is that of a mean epoch, and its loss that of epoch `case.epochs`.
"""

import math
import time

import torch
from torch.nn import functional
from training import Run

RATE, EPSILON, FIRST_SCALE = 0.1, 1e-10, 1e-3


def query_and_cubes(rows):
    """For the rows of a batch's subjects, relations and objects."""
    halves = [row.chunk(2, 1) for row in rows]
    (a, b), (c, d) = halves[:2]
    query = torch.cat([a * c - b * d, a * d + b * c], 1)
    return query, sum(((re**2 + im**2) ** 1.5).sum() for re, im in halves)


class ComplEx(torch.nn.Module):
    def __init__(self, entities, relations, case):
        super().__init__()
        self.case = case
        sparse = case.negatives > 0
        self.entity = torch.nn.Embedding(entities, 2 * case.rank, sparse=sparse)
        self.relation = torch.nn.Embedding(2 * relations, 2 * case.rank)
        for table in self.parameters():
            table.data *= FIRST_SCALE

    def contrast(self, query, o, ids):
        if not self.case.negatives:
            return functional.cross_entropy(query @ self.entity.weight.T, ids)
        entities = self.entity.num_embeddings
        sample = torch.randint(entities, (self.case.negatives,), device=ids.device)
        wrong = query @ self.entity(sample).T + math.log(entities / len(sample))
        wrong = wrong.masked_fill(sample == ids[:, None], -math.inf)
        scores = torch.cat([(query * o).sum(1, keepdim=True), wrong], 1)
        return functional.cross_entropy(scores, torch.zeros_like(ids))

    def forward(self, batch):
        rows = (self.entity(batch[:, 0]), self.relation(batch[:, 1]), self.entity(batch[:, 2]))
        query, cubes = query_and_cubes(rows)
        return self.contrast(query, rows[2], batch[:, 2]) + self.case.reg * cubes / len(batch)


def run_eager(case, graph, device):
    triples = graph.with_reciprocals(device)

    def train(epochs, limit):
        model = ComplEx(graph.entities, graph.relations, case).to(device)
        optimiser = torch.optim.Adagrad(model.parameters(), lr=RATE)
        model.entity.weight[0, 0].item()  # waits for the device
        started = time.perf_counter()
        for _ in range(epochs):
            total = torch.zeros((), device=device)
            order = torch.randperm(len(triples), device=device)[:limit]
            for batch in triples[order].split(case.batch):
                loss = model(batch)
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                total += loss.detach() * len(batch)
        mean = total.item() / len(triples)
        return Run((time.perf_counter() - started) / epochs, mean)

    train(1, 2 * case.batch)
    return train(case.epochs, len(triples))


def adagrad(weights, sums, gradient):
    sums += gradient**2
    weights -= RATE * gradient / (sums.sqrt() + EPSILON)


def sparse_adagrad(weights, sums, ids, gradient):
    """Shapes stay static: the copies of an id get their common sum, and write the same values."""
    slots = torch.zeros(len(weights), dtype=torch.long, device=ids.device)
    slots[ids] = torch.arange(len(ids), device=ids.device)
    gradient = torch.zeros_like(gradient).index_add(0, slots[ids], gradient)[slots[ids]]
    new_sums = sums[ids] + gradient**2
    new_weights = weights[ids] - RATE * gradient / (new_sums.sqrt() + EPSILON)
    sums[ids], weights[ids] = new_sums, new_weights


class Compiled:
    """One compiled graph takes the next batch, differentiates the loss and updates the tables.

    The products and the scores have `dtype`, as under autocast, with sizes padded for tensor cores.
    On a card a step is one replay of a CUDA graph, and the host never waits.
    """

    def __init__(self, case, graph, device, dtype, autotune):
        on_card = device == "cuda"
        self.case, self.entities = case, graph.entities
        self.dtype = dtype
        self.padding = -2 * case.rank % 8
        self.triples = graph.with_reciprocals(device)
        self.batches = self.triples.clone().view(-1, case.batch, 3)
        self.samples = self.triples.new_zeros(len(self.batches), case.negatives)
        self.cursor = self.triples.new_zeros(1)
        self.total = torch.zeros((), device=device)
        rows = graph.entities + -graph.entities % 64, 2 * graph.relations
        self.entity, self.relation, self.entity_sums, self.relation_sums = (
            torch.empty(count, 2 * case.rank, device=device) for count in 2 * rows
        )
        mode = "max-autotune-no-cudagraphs" if autotune else "default"
        step = torch.compile(self.plain_step, fullgraph=True, dynamic=False, mode=mode)
        self.reset()
        self.step = self.captured(step) if on_card else step
        self.cursor.zero_()
        self.step()

    def captured(self, step):
        stream = torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(3):
                step()
        torch.cuda.synchronize()
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph, stream=stream):
            step()
        return self.graph.replay

    def reset(self):
        for weights, sums in ((self.entity, self.entity_sums), (self.relation, self.relation_sums)):
            weights.normal_(0, FIRST_SCALE)
            sums.zero_()

    def loss(self, rows, candidates, ids, sample):
        query, cubes = query_and_cubes(rows)
        left, right = (
            functional.pad(factor.to(self.dtype), (0, self.padding))
            for factor in (query, candidates)
        )
        scores = (left @ right.T).float()
        if self.case.negatives:
            true = (query * rows[2]).sum(1)
            scores = scores + math.log(self.entities / len(sample))
            wrong = scores.masked_fill(sample == ids[:, None], -1e30).logsumexp(1)
            all_scores = torch.logaddexp(true, wrong)
        else:
            columns = torch.arange(len(candidates), device=ids.device)
            true = torch.where(columns == ids[:, None], scores, 0).sum(1)
            all_scores = scores.masked_fill(columns >= self.entities, -1e30).logsumexp(1)
        return (all_scores - true).mean() + self.case.reg * cubes / len(ids)

    def plain_step(self):
        s, r, o = self.batches[self.cursor][0].unbind(1)
        rows = self.entity[s], self.relation[r], self.entity[o]
        sample = self.samples[self.cursor][0] if self.case.negatives else None
        candidates = self.entity[sample] if self.case.negatives else self.entity
        differentiate = torch.func.grad_and_value(self.loss, argnums=(0, 1))
        ((d_s, d_r, d_o), d_candidates), loss = differentiate(rows, candidates, o, sample)
        if self.case.negatives:
            ids, gradient = (torch.cat([s, o, sample]), torch.cat([d_s, d_o, d_candidates]))
            sparse_adagrad(self.entity, self.entity_sums, ids, gradient)
        else:
            gradient = d_candidates.index_add(0, torch.cat([s, o]), torch.cat([d_s, d_o]))
            adagrad(self.entity, self.entity_sums, gradient)
        d_relation = torch.zeros_like(self.relation).index_add(0, r, d_r)
        adagrad(self.relation, self.relation_sums, d_relation)
        self.total.add_(loss)
        self.cursor.add_(1)

    def run(self, epochs):
        self.reset()
        self.total.item()  # waits for the device
        started = time.perf_counter()
        for epoch in range(1, epochs + 1):
            order = torch.randperm(len(self.triples), device=self.triples.device)
            torch.index_select(self.triples, 0, order, out=self.batches.view(-1, 3))
            self.samples.random_(self.entities)
            self.cursor.zero_()
            self.total.zero_()
            for _ in range(len(self.batches)):
                self.step()
            if epoch == self.case.epochs:
                loss = self.total / len(self.batches)
        self.total.item()
        return Run((time.perf_counter() - started) / epochs, loss.item())
