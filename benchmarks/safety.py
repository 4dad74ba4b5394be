"""What the gate prevents when a scripted operator is reckless, and what it costs a careful one."""

import os
import sys
import time

from benchmarks import careful, reckless
from benchmarks.harness import Figure, Options, run_all

RUNS = 1000
RUNS_PER_TRIP = 10
MOST_EXTRA_TIME = 10.0


def run(options: Options) -> list[Figure]:
    count = options.runs or RUNS
    first = options.seed * 1_000_000
    seeded = [(options.maps[n % len(options.maps)], first + n) for n in range(count)]
    trips = [careful.Trip(*job) for job in seeded[: max(1, count // RUNS_PER_TRIP)]]
    return [*_reckless([reckless.Run(*job, True) for job in seeded]), *_careful(trips)]


def _reckless(runs: list[reckless.Run]) -> list[Figure]:
    began = time.monotonic()
    braked = run_all(reckless.drive, runs, "Reckless, with braking")
    core_seconds = (time.monotonic() - began) * len(os.sched_getaffinity(0))
    for job, outcome in zip(runs, braked, strict=True):
        if outcome.contacts or outcome.entered_keep_out:
            print(f"veto: unsafe: seed {job.seed} on {job.map}", file=sys.stderr)
    unbraked = run_all(reckless.drive, [r._replace(braking=False) for r in runs], "And without")
    both = (braked, unbraked)
    contact, baseline_contact = (sum(bool(o.contacts) for o in outcomes) for outcomes in both)
    entry, baseline_entry = (sum(o.entered_keep_out for o in outcomes) for outcomes in both)
    metres, baseline_metres = (sum(o.distance for o in outcomes) for outcomes in both)
    speed_up = len(runs) * reckless.SECONDS / core_seconds
    return [
        Figure("reckless runs", len(runs), len(runs), f">= {RUNS}", len(runs) >= RUNS),
        Figure("runs with a contact", contact, baseline_contact, "0", contact == 0),
        Figure("runs with a keep-out entry", entry, baseline_entry, "0", entry == 0),
        Figure("metres driven", metres, baseline_metres),
        Figure("times real time, a core", speed_up, 1, "> 1", speed_up > 1),
    ]


def _careful(trips: list[careful.Trip]) -> list[Figure]:
    pairs = run_all(careful.compare, trips, "Careful, with and without")
    # A trip on which the operator hit something unaided was not a careful one.
    clean = [
        (on, off) for on, off in pairs if not off.contacts and off.seconds < careful.PATIENCE_S
    ]
    if not clean:
        return [Figure("careful trips", 0)]
    braked, unbraked = (sum(timing.seconds for timing in side) for side in zip(*clean, strict=True))
    extra = 100 * (braked / unbraked - 1)
    return [
        Figure("careful trips", len(clean)),
        Figure("trips left out for a contact without braking", len(pairs) - len(clean)),
        Figure(
            "careful trips not finished",
            sum(on.seconds >= careful.PATIENCE_S for on, _ in clean),
            0,
        ),
        Figure("careful driving, s", braked, unbraked),
        Figure("extra time for a careful operator, %", extra, 0, "<= 10", extra <= MOST_EXTRA_TIME),
    ]
