"""A `multiple-runs` file, and the table of its results."""

import math
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from veto_common.spreadsheets import csv_file
from veto_mapping.maps.roomsworld.config import Config
from veto_sim.roomsworld.headless import USUAL_LIMIT_S, Outcome, RobotOutcome

CONFIGS, CYCLES, SECONDS = (f"multiple-runs.{key}" for key in ("configs", "cycles", "seconds"))
MAX_CONFIGS = 10_000
FORMAT_VERSION = 1
COLUMNS = ("version", "config", "seed", "stored", "blocks", "seconds", *RobotOutcome._fields)


class Batch(NamedTuple):
    configs: list[Path]
    decisions: float
    seconds: float


class Run(NamedTuple):
    config: str
    seed: int
    outcome: Outcome


def is_batch(config: Config) -> bool:
    return bool(config.block("multiple-runs"))


def read_batch(config: Config) -> Batch:
    if not 0 < len(names := config.texts(CONFIGS)) <= MAX_CONFIGS:
        raise config.error(CONFIGS, f"{CONFIGS} must list 1 to {MAX_CONFIGS:,} configs.")
    decisions, seconds = _limit(config, CYCLES), _limit(config, SECONDS)
    if decisions == seconds == math.inf:
        seconds = USUAL_LIMIT_S
    return Batch([_find(config, name) for name in names], decisions, seconds)


def results_table(runs: Iterable[Run]) -> bytes:
    """A row for each agent in each run."""
    rows = (
        (FORMAT_VERSION, config, seed, stored, blocks, seconds, *robot)
        for config, seed, (stored, blocks, seconds, robots) in runs
        for robot in robots
    )
    return csv_file(COLUMNS, rows)


def _limit(config: Config, key: str) -> float:
    """The original writes -1 for none."""
    limit = config.numbers(key, "limit")[0] if key in config else 0
    return limit if limit > 0 else math.inf


def _find(config: Config, written: str) -> Path:
    """The original's paths start in its program's folder, which a copied batch has left."""
    parts = PurePosixPath(written).parts
    for tail in (written, *("/".join(parts[first:]) for first in range(1, min(len(parts), 8)))):
        if found := config.find_file(tail):
            return found
    raise config.error(CONFIGS, f"there is no config {written[:200]}.")
