"""Run ranges of seeds, each in a process of its own, so that a crash is a finding like any other."""

import gc
import os
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module
from multiprocessing import get_context
from random import Random
from typing import NamedTuple

from tests.campaign.comparison import Answers

# Each family's module, and how many inputs it draws for a program. A run costs the most in jaxlib.
FAMILIES = {"core": ("core", 16), "hlo": ("hlo", 4), "onnx": ("onnx_models", 8)}
BATCH = 250


class Fault(NamedTuple):
    family: str
    seed: int
    message: str

    def __str__(self):
        return f"{self.family} {self.seed}: {self.message}"


def module_of(family):
    return import_module(f"tests.campaign.{FAMILIES[family][0]}")


def program_of(family, seed):
    return module_of(family).Program(seed, Random(seed))


def run_batch(family, seeds):
    """The counts and the faults, with at most one fault for each program."""
    asked, counts, faults = {}, Counter(), []
    for seed in seeds:
        program = program_of(family, seed)
        try:
            asked[seed] = Answers(program, Random(f"inputs {seed}"), FAMILIES[family][1])
        except Exception:
            faults.append(Fault(family, seed, f"traceback: {traceback.format_exc(limit=-3)}"))
    judged = module_of(family).judge([(answers.program, answers.inputs) for answers in asked.values()])
    for (seed, answers), outcomes in zip(asked.items(), judged, strict=True):
        try:
            answers.compare(outcomes)
        except Exception:
            answers.faults.append(f"traceback: {traceback.format_exc(limit=-3)}")
        counts += answers.counts
        faults += [Fault(family, seed, message) for message in answers.faults[:1]]
    return counts, sorted(faults)


def run_isolated(family, seeds):
    module_of(family)  # Imported once, rather than in each child.
    try:
        with ProcessPoolExecutor(1, get_context("fork")) as child:
            return child.submit(_run_timed, family, seeds).result()
    except BrokenProcessPool:
        if len(seeds) == 1:
            return Counter(), [Fault(family, seeds[0], "the process died")]
    (counts, faults), (more_counts, more) = (run_isolated(family, seeds[half::2]) for half in (0, 1))
    return counts + more_counts, sorted(faults + more)


def _run_timed(family, seeds):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # The judges complain there of each input that fails.
    gc.freeze()  # The judges' modules are many objects, none of them garbage.
    gc.set_threshold(100_000)
    counts, faults = run_batch(family, seeds)
    return counts + Counter({"CPU seconds": sum(os.times()[:4])}), faults


def in_batches(seeds, size=BATCH):
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]
