"""Times eros-kg and PyKEEN from FB15k-237's files to a validation MRR of 0.30, on the CPU.

Both use ComplEx, cross-entropy over all entities, reciprocals, N3 and Adagrad, with the settings
that facebookresearch/kbc publishes. Each runs once. eros-kg stops within an epoch. PyKEEN cannot,
so its time is interpolated between the epochs on either side of the goal. Only one of its
evaluations counts, and it is stopped at --limit seconds.
"""

import argparse
import functools
import tempfile
import time
from pathlib import Path

import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import ComplEx
from pykeen.training import LCWATrainingLoop
from pykeen.triples import TriplesFactory
from results import record
from training import start, train_ours

GOAL, BATCH, RATE, PENALTY = 0.30, 100, 0.1, 0.05


def time_ours(options):
    with tempfile.TemporaryDirectory() as out:
        settings = {"data": options.data / "FB15k-237", "out": Path(out), "rank": options.rank}
        settings |= {"steps": options.steps, "batch": BATCH, "lr": RATE, "reg": PENALTY}
        started = time.perf_counter()
        mrr = train_ours("complex", settings, options)["valid"]["mrr"]
        seconds = time.perf_counter() - started
    print(f"eros-kg  step {options.steps}: {seconds:.0f} s, MRR {mrr:.3f}", flush=True)
    assert mrr >= GOAL, "raise --steps"
    return seconds


def time_pykeen(options):
    torch.optim.Adagrad([torch.zeros(1)])  # the first optimiser loads more modules
    started, folder = time.perf_counter(), options.data / "FB15k-237"
    train = TriplesFactory.from_path(folder / "train.txt", create_inverse_triples=True)
    ids = {"entity_to_id": train.entity_to_id, "relation_to_id": train.relation_to_id}
    valid, test = (TriplesFactory.from_path(folder / name, **ids) for name in ("valid.txt", "test.txt"))
    small = functools.partial(torch.nn.init.normal_, std=1e-3)
    model = ComplEx(
        triples_factory=train,
        embedding_dim=options.rank,
        entity_initializer=small,
        relation_initializer=small,
        loss="crossentropy",
        regularizer="powersum",
        regularizer_kwargs={"weight": PENALTY, "p": 3},
        random_seed=0,
    )
    optimiser = torch.optim.Adagrad(model.parameters(), RATE)
    loop = LCWATrainingLoop(model=model, triples_factory=train, optimizer=optimiser)
    known = [split.mapped_triples for split in (train, valid, test)]
    seconds, in_all, epoch, mrr = 0, 0, 0, 0
    while mrr < GOAL and seconds < options.limit:
        epoch, earlier, earlier_mrr = epoch + 1, in_all, mrr
        loop.train(train, epoch, BATCH, continue_training=True, use_tqdm=False)
        seconds += time.perf_counter() - started
        started = time.perf_counter()
        ranks = RankBasedEvaluator().evaluate(
            model, known[1], batch_size=256, additional_filter_triples=known, use_tqdm=False
        )
        mrr = ranks.get_metric("both.pessimistic.inverse_harmonic_mean_rank")
        in_all = seconds + time.perf_counter() - started
        print(f"PyKEEN   epoch {epoch}: {in_all:.0f} s, MRR {mrr:.3f}", flush=True)
        started = time.perf_counter()
    if mrr < GOAL:
        print("PyKEEN   was stopped short of the goal, so the ratio is a lower bound")
        return in_all
    return earlier + (in_all - earlier) * (GOAL - earlier_mrr) / (mrr - earlier_mrr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rank", type=int, default=100)
    parser.add_argument("--steps", type=int, default=6300, help="that eros-kg needs")
    parser.add_argument("--limit", type=float, default=1800)
    options = start(parser)
    record("mrr", [time_ours(options)], [time_pykeen(options)])
