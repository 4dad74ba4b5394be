"""Who does what in which order, and all else that a study leaves to its seed."""

import hashlib
from typing import NamedTuple

from veto_study.trials.study import Condition, Study, When


class Step(NamedTuple):
    """A trial, or else a questionnaire on whatever condition and task it has."""

    key: str
    visit: int
    condition: str = ""
    task: str = ""
    questionnaire: str = ""

    @property
    def title(self) -> str:
        return " · ".join(filter(None, (self.condition, self.task, self.questionnaire)))


def seed_of(*parts: object) -> int:
    """The same on every machine and in every version of Python."""
    return int.from_bytes(hashlib.sha256(" ".join(map(str, parts)).encode()).digest()[:4])


def balanced_orders(count: int) -> list[list[int]]:
    """A Williams design: each comes equally often in each place, and after each other."""
    first = [(n + 1) // 2 if n % 2 else -(n // 2) % count for n in range(count)]
    orders = [[(each + shift) % count for each in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders] if count % 2 and count > 1 else orders


def condition_order(study: Study, number: int) -> list[str]:
    """For participant 1, 2 and so on. Each block of people has every order, shuffled."""
    names = list(study.conditions)
    orders = balanced_orders(len(names))
    block, place = divmod(number - 1, len(orders))
    orders.sort(key=lambda order: seed_of(study.seed, "order", block, order))
    return [names[index] for index in orders[place]]


def steps_of(study: Study, order: list[str]) -> list[Step]:
    steps: list[Step] = []

    def add(visit: int, *names: str) -> None:
        steps.append(Step("-".join((f"{len(steps) + 1:02}", *filter(None, names))), visit, *names))

    def ask(when: When, visit: int, condition: str = "", task: str = "") -> None:
        for form in study.questionnaires.values():
            if form.when == when:
                add(visit, condition, task, form.name)

    ask("start", 1)
    for place, condition in enumerate(order):
        visit = 1 + place * study.visits // len(order)
        for task in study.tasks:
            add(visit, condition, task)
            ask("trial", visit, condition, task)
        ask("condition", visit, condition)
    ask("end", study.visits)
    return steps


def is_blacked_out(condition: Condition, seed: int, seconds: float) -> bool:
    """Once in each period, at a seeded moment."""
    if not condition.blackout_every:
        return False
    period, within = divmod(seconds, condition.blackout_every)
    slack = condition.blackout_every - condition.blackout_lasts
    start = slack * seed_of(seed, "blackout", int(period)) / 2**32
    return start <= within < start + condition.blackout_lasts
