"""A study's design."""

from typing import Literal

from msgspec import Struct, field, structs

When = Literal["start", "trial", "condition", "end"]
Scoring = Literal["none", "mean", "sus"]


class Task(Struct, frozen=True):
    name: str
    kind: Literal["navigation", "exploration"]
    lab: str
    """Its file. The first robot is the participant's."""
    time_limit: float
    instructions: str
    reach: float
    finish: tuple[float, ...] = ()
    symbols: int = 0


class Condition(Struct, frozen=True):
    name: str
    display: Literal["vr", "rov"]
    braking: bool = True
    go_to: bool = False
    delay: float = 0.0
    loss: float = 0.0
    blackout_every: float = 0.0
    blackout_lasts: float = 0.0


class Question(Struct, frozen=True):
    id: str
    text: str
    choices: tuple[str, ...] = ()
    """None for free text. A scale's are numbers."""
    ends: tuple[str, ...] = ()
    """A scale's labels."""
    optional: bool = False

    @property
    def is_scale(self) -> bool:
        return bool(self.ends)


class Questionnaire(Struct, frozen=True):
    name: str
    title: str
    when: When
    scoring: Scoring
    questions: tuple[Question, ...]


class Study(Struct, frozen=True):
    name: str
    seed: int
    visits: int
    days_between_visits: int
    tasks: dict[str, Task]
    conditions: dict[str, Condition]
    questionnaires: dict[str, Questionnaire] = field(default_factory=dict)

    def differences_from(self, other: "Study") -> list[str]:
        """The parts of the design that differ. Wording and the labs' paths do not count."""
        ours, theirs = self._design(), other._design()
        return [part for part in ours if ours[part] != theirs[part]]

    def _design(self) -> dict[str, object]:
        return {
            "seed": self.seed,
            "visits": self.visits,
            "tasks": [structs.replace(t, lab="", instructions="") for t in self.tasks.values()],
            "conditions": list(self.conditions.values()),
            "questionnaires": [
                (form.name, form.when, form.scoring, [(q.id, q.choices) for q in form.questions])
                for form in self.questionnaires.values()
            ],
        }
