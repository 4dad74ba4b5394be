"""One CLIPS environment, run in cycles. It can hang, so a lab runs it in a process of its own."""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import clips

from veto_server.rules.cycle import NO_RULE, Effect, News, Outcome
from veto_server.rules.functions import Functions
from veto_server.rules.mirror import Mirror
from veto_server.rules.program import Console, Program, cause_of
from veto_server.rules.source import Source

MOST_FIRINGS = 10_000
"""Of one rule in one cycle."""
MOST_ERRORS = 100
"""In one cycle. The rest of the agenda waits for the next."""


class Engine:
    def __init__(
        self,
        sources: Sequence[Source],
        seed: int = 0,
        switched_off: Collection[int] = (),
        on_firing: Callable[[int], None] = lambda _: None,
    ) -> None:
        """Raises InputError. `on_firing` is told each rule's number just before it acts."""
        self.environment = environment = clips.Environment()
        self.program = Program(sources, switched_off)
        self._on_firing = on_firing
        self._console = Console()
        environment.add_router(self._console)
        self._mirror = Mirror(environment, self.program.spellings)
        self._effects: dict[Effect, int] = {}
        """With the rule that last asked for each, in the order of that."""
        self._firings = Counter[int]()
        self._firing = NO_RULE
        self._runaways: list[int] = []
        Functions(environment, self._mirror, self._ask)
        environment.define_function(self._note_firing, "veto-firing")
        environment.eval(f"(seed {seed})")
        self.program.define(environment, self._console)

    def start(self) -> None:
        """Raises InputError."""
        self.program.start(self.environment, self._console)

    def cycle(self, news: News) -> Outcome:
        self._on_firing(NO_RULE)
        self._firings.clear()
        self._firing, self._runaways = NO_RULE, []
        self._mirror.show(news.changed, news.gone)
        self._set_clock(news.seconds)
        problems = self._run()
        # What a runaway has moved is nonsense, and the scene would keep it.
        moves, additions, refused = self._mirror.take_writes(undo=bool(self._runaways))
        problems += [f"[{name}] cannot be moved so; it is put back." for name in refused]
        effects = [effect for effect, rule in self._effects.items() if rule not in self._runaways]
        self._effects = {}
        printed = self._console.take("stdout").splitlines()
        firings = self._firings.total()
        return Outcome(moves, additions, effects, printed, problems, self._runaways, firings)

    def _run(self) -> list[str]:
        problems = [self._blame(report) for report in [self._console.take("stderr")] if report]
        for _ in range(MOST_ERRORS):
            self.environment.run()
            if self._firings[self._firing] > MOST_FIRINGS and self._firing not in self._runaways:
                self._runaways.append(self._firing)
                name = self.program.rules[self._firing].words[1]
                self.environment.eval(f"(undefrule {name})")
                cause = f"it fired {MOST_FIRINGS:,} times in one cycle, so it is switched off."
                problems.append(self._blame(cause))
            elif report := self._console.take("stderr"):
                problems.append(self._blame(report))
            else:
                break
        return list(dict.fromkeys(problems))

    def _blame(self, report: str) -> str:
        named = re.findall(r"of pattern #\d+ in rule '?([^\s']+)|in rule '?([^\s']+)", report)
        names = {name for pair in named for name in pair}
        rules = [rule for rule in self.program.rules if rule.words[1] in names] if names else []
        if not rules and self._firing == NO_RULE:
            return cause_of(report)
        rule = rules[0] if rules else self.program.rules[self._firing]
        return str(rule.error(f"in rule {rule.words[1]}: {cause_of(report)}"))

    def _set_clock(self, seconds: float) -> None:
        with contextlib.suppress(LookupError):
            clock = self._mirror.instance_named("CLOCK")
            whole = {"seconds": int(seconds)} if int(seconds) != clock["seconds"] else {}
            clock.modify_slots(time=float(seconds), **whole)

    def _note_firing(self, rule: int) -> bool:
        """Whether it has run away."""
        self._firing = rule
        self._firings[rule] += 1
        self._on_firing(rule)
        return self._firings[rule] > MOST_FIRINGS

    def _ask(self, effect: Effect) -> None:
        self._effects.pop(effect, None)
        self._effects[effect] = self._firing
