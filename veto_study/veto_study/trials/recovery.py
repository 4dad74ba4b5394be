"""Gives a result to each trial that a crash left without one."""

import contextlib
from datetime import date

from veto_common.errors import InputError
from veto_study.trials.referee import Score
from veto_study.trials.results import Attempt, Results, read_attempt
from veto_study.trials.scoring import rescore


def recover(results: Results) -> None:
    """A trial whose bag reaches its end counts as if nothing had happened."""
    for person in results.participants():
        for bag in (bag for step in results.steps(person) for bag in results.bags(person, step)):
            if read_attempt(bag):
                continue
            attempt = Attempt(date.fromtimestamp(bag.stat().st_mtime), Score())
            with contextlib.suppress(InputError):
                scorer = rescore(bag)
                attempt.score = scorer.referee.score
                attempt.targets = scorer.rules.targets if scorer.rules else ()
            results.keep_attempt(bag, attempt)
