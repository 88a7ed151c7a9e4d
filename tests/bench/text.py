"""Checks and times the text branch beside its peers, on a model of random weights.

`make bench-text BENCH_FLAGS='--device cuda --shape mistral-7b'` runs it. Every program starts from
the same saved model and adapter, and does the same work: no vocabulary-sized head, and no loss.
Peers use FP32 on the CPU and BF16 autocast on a card. One that is not installed is skipped, and one
that fails does not stop the others.

Errors are relative to PyTorch in FP32, with NF4's rounding for a 4-bit program. Ours must be within
1.5 times `pytorch`'s own, except with FP8. The others' are only shown.

Memory is the process's peak resident size. On a card, which nothing else may be using, it is how
much more the driver reports in use than without the process, so it includes the context.
"""

import argparse
import gc
import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

import torch
from peer import Ours, Peer, joined, relative_error, round_to_nf4
from text_measures import card_used_bytes, peak_resident_bytes
from tokenizers import Tokenizer, models
from transformers import (
    AutoModelForCausalLM,
    MistralConfig,
    PreTrainedTokenizerFast,
    logging,
)

FIELDS = "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads"
SHAPES = {
    "tiny": ((32768, 256, 512, 3, 4), 2),
    "smollm2-135m": ((49152, 576, 1536, 30, 9), 3),
    "mistral-7b": ((32768, 4096, 14336, 32, 32), 8),
}
TARGETS = ["q_proj", "v_proj"]
OURS = {
    "eros-kg": [],
    "eros-kg-nf4": ["--four-bits"],
    "eros-kg-fp8": ["--fp8"],
    "eros-kg-nf4-fp8": ["--four-bits", "--fp8"],
}
LIBRARIES = ["pytorch", "bitsandbytes", "unsloth", "torchtune"]
PEERS = [library + form for library in LIBRARIES for form in ("", "-compiled")]
ON_THE_CPU = ["pytorch", "pytorch-compiled", "eros-kg", "eros-kg-nf4"]
BEGAN = time.monotonic()


def note(text):
    print(f"[{time.monotonic() - BEGAN:3.0f} s] {text}", flush=True)


def save_random_model(shape, device, folder):
    sizes, key_heads = SHAPES[shape]
    fields = dict(zip(FIELDS.split(), sizes, strict=True))
    config = MistralConfig(**fields, num_key_value_heads=key_heads, sliding_window=None)
    torch.manual_seed(1)
    with torch.device(device):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder, max_shard_size="5GB")
    return model


def save_tokenizer(folder, size):
    """Unsloth loads no model without one, and zeroes the embedding of the padding token."""
    special = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
    tokens = [*special.values(), *(f"t{i}" for i in range(len(special), size))]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, []))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)


def save_cases(folder, options):
    """Returns the exact hidden states and gradients, by the prompts' length and `four_bits`."""
    model = save_random_model(options.shape, options.device, folder / "model")
    save_tokenizer(folder / "model", model.config.vocab_size)
    peer = Peer(model.float(), [[0]], "all-linear" if options.all_linear else TARGETS)
    exact = {}
    for four_bits in False, True:
        if four_bits:
            round_to_nf4(peer.model)
        for length in options.lengths:
            torch.manual_seed(length)
            prompts = torch.randint(8, 32768, (options.tokens // length, length))
            peer.start(peer.head, prompts.tolist())
            peer.save_case(folder / f"case-{length}")
            exact[length, four_bits] = (peer.outputs()["hidden"].cpu(), joined(peer.backward()))
    return exact


def run_ours(folder, flags, options, case="."):
    """The run, with its median time and peak memory."""
    flags = [*flags, "--device", options.device, "--threads", options.threads]
    flags += ["--repeat", options.repeat]
    on_card = options.device == "cuda"
    used = [card_used_bytes()] if on_card else []
    with ThreadPoolExecutor() as pool:
        running = pool.submit(Ours, folder / "model", folder / case, *flags)
        while on_card and wait([running], 0.02).not_done:
            used.append(card_used_bytes())
    run = running.result()
    peak = max(used) - used[0] if on_card else peak_resident_bytes(run.report["process_status"])
    return run, (statistics.median(run.report["seconds"]), peak)


def measure_ours(name, length, folder, options):
    reading, forward = run_ours(folder, OURS[name], options, f"case-{length}")
    training, step = run_ours(folder, [*OURS[name], "--train"], options, f"case-{length}")
    results = reading["outputs"]["hidden"], joined(training["gradients"])
    return {"forward": forward, "step": step, "results": results}


class Worker:
    """A peer's process; text_worker.py says what it does and when."""

    def __init__(self, name, folder, options):
        self.name, self.folder, self.options = name, folder, options
        command = [sys.executable, Path(__file__).with_name("text_worker.py").resolve(), name]
        command += map(str, [folder, options.device, options.threads, options.repeat])
        with (folder / f"{name}.log").open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=folder, bufsize=0, stdin=subprocess.PIPE, stdout=log, stderr=log
            )

    def stop(self):
        self.process.kill()
        self.process.wait()

    def proceed(self):
        try:
            self.process.stdin.write(b"\n")
        except BrokenPipeError:
            pass  # finish() reports it

    def wait_until(self, condition, deadline):
        while self.process.poll() is None and not condition():
            if time.monotonic() > deadline:
                note(f"{self.name} is stopped: --patience has run out")
                self.stop()
            time.sleep(0.05)

    def finish(self):
        """Its measures by the prompts' length, as far as it got."""
        self.proceed()
        self.wait_until(lambda: False, time.monotonic() + self.options.patience)
        if self.process.returncode:
            log = (self.folder / f"{self.name}.log").read_text(errors="replace").splitlines()
            note(f"{self.name} FAILED:\n" + "\n".join(f"    {line[:160]}" for line in log[-10:]))
        file = self.folder / f"{self.name}.pt"
        report = torch.load(file) if file.exists() else {}
        others = card_used_bytes() if self.options.device == "cuda" else 0
        for row in report.values():
            for key in row.keys() - {"results"}:
                row[key] = row[key][0], row[key][1] - others
        return report


class Table:
    """Prints each row as it comes, so that a run that is cut short still tells something."""

    def __init__(self, exact, options):
        self.exact, self.tokens = exact, options.tokens
        self.rows, self.failed = {}, []

    def add(self, name, length, row):
        four_bits = "nf4" in name if name in OURS else not name.startswith("pytorch")
        pairs = zip(row["results"], self.exact[length, four_bits], strict=True)
        self.rows[name, length] = row | {"errors": [relative_error(*pair) for pair in pairs]}
        self.rows[name, length]["four_bits"] = four_bits
        if len(self.rows) == 1:
            titles = "".join(f"{title:>20}" for title in ("forward", "LoRA step", "recomputing"))
            print(f"{'':39}{titles}   hidden gradient")
        line = f"{name:22}{self.tokens // length:3} x {length:<4}"
        for key in "forward", "step", "recomputing":
            line += (
                f"{row[key][0] * 1e3:8.1f} ms {row[key][1] / 1e9:5.2f} GB"
                if key in row
                else 20 * " "
            )
        note(line + "".join(f" {error:8.1e}" for error in self.rows[name, length]["errors"]))

    def check(self, name, length):
        if "--fp8" in OURS[name] or ("pytorch", length) not in self.rows:
            return
        pairs = zip(*(self.rows[key, length]["errors"] for key in (name, "pytorch")), strict=True)
        if not all(ours < max(1e-3, 1.5 * theirs) for ours, theirs in pairs):
            self.failed.append(f"{name} (its errors)")

    def compare(self, name, length):
        """With the fastest step of a peer with weights of the same size, and the smallest."""
        ours = self.rows[name, length]
        steps = [
            (*row[key], peer if key == "step" else f"{peer}, {key}")
            for (peer, its_length), row in self.rows.items()
            if peer in PEERS and its_length == length and row["four_bits"] == ours["four_bits"]
            for key in row.keys() & {"step", "recomputing"}
        ]
        for index, title in enumerate(("fastest", "smallest") if steps else ()):
            seconds, size, peer = min(steps, key=lambda step, index=index: step[index])
            print(
                f"{name:16}{self.tokens // length:3} x {length:<4} steps"
                f" {seconds / ours['step'][0]:5.2f}x as fast in {ours['step'][1] / size:.2f}"
                f" of the memory of the {title}: {peer}"
            )


def time_peers(workers, table, options):
    deadline = time.monotonic() + options.patience
    for worker in workers:
        worker.proceed()
    for worker in workers:
        worker.wait_until((worker.folder / f"{worker.name}.ready").exists, deadline)
    for worker in workers:
        for length, row in worker.finish().items():
            table.add(worker.name, length, row)
        if worker.process.returncode:
            table.failed.append(worker.name)


def time_ours(folder, table, options):
    for length in options.lengths:
        for name in filter(OURS.__contains__, options.programs):
            try:
                table.add(name, length, measure_ours(name, length, folder, options))
                table.check(name, length)
            except AssertionError as error:
                note(f"{name} FAILED: {str(error).strip()}")
                table.failed.append(name)


def installed_peers(options):
    peers = [name for name in options.programs if name in PEERS]
    for library in LIBRARIES[1:]:
        wanted = [name for name in peers if name.startswith(library)]
        if wanted and not importlib.util.find_spec(library):
            note(f"{library} is not installed, and is skipped")
            peers = [name for name in peers if name not in wanted]
    return peers


def bench(folder, cleanup, options):
    def start(names):
        workers = [Worker(name, folder, options) for name in names]
        for worker in workers:
            cleanup.callback(worker.stop)
        return workers

    peers, size = installed_peers(options), options.at_once
    first = start(peers[:size])  # they import while the model is saved
    table = Table(save_cases(folder, options), options)
    gc.collect()
    torch.cuda.empty_cache()
    note("the model and the exact results are ready")
    time_peers(first, table, options)
    for at in range(size, len(peers), size):
        time_peers(start(peers[at : at + size]), table, options)
    time_ours(folder, table, options)
    for name, length in table.rows:
        if name in OURS:
            table.compare(name, length)
    return table.failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--shape", choices=SHAPES, default="smollm2-135m")
    parser.add_argument(
        "--programs",
        nargs="+",
        choices=[*PEERS, *OURS],
        help="default: all on a card; the two of PyTorch, eros-kg and eros-kg-nf4 on the CPU",
    )
    parser.add_argument("--all-linear", action="store_true", help="adapt every projection")
    parser.add_argument("--tokens", type=int, default=1024, help="in a batch")
    parser.add_argument("--lengths", type=int, nargs="+", default=[1024, 64], help="of a prompt")
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument(
        "--at-once", type=int, default=1, help="peers that load and compile together"
    )
    parser.add_argument(
        "--patience", type=int, default=600, help="seconds for that, and for each one's timing"
    )
    options = parser.parse_args()
    on_card = options.device == "cuda"
    if not options.programs:
        options.programs = [*PEERS, *OURS] if on_card else ON_THE_CPU
    if not on_card:
        torch.set_num_threads(options.threads)
    logging.disable_progress_bar()
    where = torch.cuda.get_device_name() if on_card else "the CPU"
    print(f"{options.shape} on {where}, PyTorch {torch.__version__}")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        failed = bench(Path(folder), cleanup, options)
    if failed:
        sys.exit(f"failed: {', '.join(dict.fromkeys(failed))}")


if __name__ == "__main__":
    main()
