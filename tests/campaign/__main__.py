"""Generate programs, and hold every command's answers against real runs. See docs/soundness.md."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

from tests.campaign.batches import FAMILIES, in_batches, program_of, run_isolated


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.campaign", description=__doc__)
    parser.add_argument(
        "--count", type=int, default=21_000, help="programs, shared evenly among the families"
    )
    parser.add_argument("--seed", type=int, default=0, help="that of each family's first program")
    parser.add_argument("--family", action="append", choices=FAMILIES, help="repeatable; all by default")
    parser.add_argument("--jobs", type=int, default=1, help="cores to use")
    parser.add_argument("--show", action="store_true", help="print each program that has a fault")
    options = parser.parse_args()
    totals = {family: Counter() for family in options.family or FAMILIES}
    seeds = range(options.seed, options.seed + -(-options.count // len(totals)))
    work = [(family, batch) for batch in in_batches(seeds) for family in totals]
    # Ctrl-C ends the run with the counts so far.
    with suppress(KeyboardInterrupt), ProcessPoolExecutor(options.jobs) as pool:
        for (family, _), (counts, faults) in zip(work, pool.map(run_isolated, *zip(*work))):
            totals[family].update(counts, faults=len(faults))
            for fault in faults:
                print(fault, *[program_of(family, fault.seed).text] * options.show, sep="\n", flush=True)
    print_table(totals)
    return any(counts["faults"] for counts in totals.values())


def print_table(totals):
    rows = sorted(
        {row for counts in totals.values() for row in counts}, key=lambda row: (row != "programs", row)
    )
    print(f"| | {' | '.join(totals)} | all |\n|---|{'--:|' * (len(totals) + 1)}")
    for row in rows:
        cells = [counts[row] for counts in totals.values()]
        print(f"| {row} | {' | '.join(f'{cell:,.0f}' for cell in [*cells, sum(cells)])} |")


if __name__ == "__main__":
    sys.exit(main())
