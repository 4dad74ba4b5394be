"""The lab's rules: reloaded when a file is saved, and kept going whatever a rule does."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from veto_common.errors import InputError
from veto_server.rules.cycle import NO_RULE, Entity, News, Outcome
from veto_server.rules.remote import RemoteEngine, StuckError
from veto_server.rules.source import Source, read_source, top_level_forms

NOTHING = Outcome([], [], [], [], [], [], 0)


def check_rules(files: Sequence[Path]) -> None:
    """Raises InputError. No rule fires."""
    RemoteEngine(list(map(read_source, files)), starts=False).close()


class Rulebook:
    def __init__(self, files: Sequence[Path], seed: int = 0) -> None:
        self.trouble = ""
        """Why what runs is not what the files say."""
        self.loads = 0
        self.entities: dict[str, Entity] = {}
        """As the rules have been, or will be, told."""
        self._files = files
        self._seed = seed
        self._engine: RemoteEngine | None = None
        self._sources: list[Source] = []
        self._earlier: list[Source] = []
        self._switched_off: set[int] = set()
        self._stamps: list[object] = []
        self._loaded_stamps: list[object] = []
        self._is_new = False
        self._changed: dict[str, Entity] = {}
        self._gone: list[str] = []

    def tell(self, entity: Entity, anyway: bool = False) -> None:
        if anyway or self.entities.get(entity.key) != entity:
            self.entities[entity.key] = self._changed[entity.key] = entity

    def forget(self, key: str) -> None:
        if self.entities.pop(key, None):
            self._changed.pop(key, None)
            self._gone.append(key)

    def follow_files(self) -> str:
        """Call this now and then. It returns what is wrong with a file that has just been saved."""
        stamps, earlier = list(map(_stamp, self._files)), self._stamps
        self._stamps = stamps
        # An editor may be half way through saving, so they must be as at the last look.
        if stamps == self._loaded_stamps or (earlier and stamps != earlier):
            return ""
        self._loaded_stamps = stamps
        try:
            sources = list(map(read_source, self._files))
            engine = RemoteEngine(sources, self._seed)
        except InputError as error:
            self.trouble = str(error)
            return f"{error} {'The last good rules stay.' * bool(self._engine)}".strip()
        self._earlier, self._sources = self._sources or self._earlier, sources
        self._switched_off, self.trouble = set(), ""
        self._replace(engine)
        return ""

    def cycle(self, seconds: float) -> Outcome:
        changed = self.entities if self._is_new else self._changed
        news = News(seconds, list(changed.values()), [] if self._is_new else self._gone)
        self._is_new, self._changed, self._gone = False, {}, []
        try:
            outcome = self._engine.cycle(news) if self._engine else NOTHING
        except StuckError as stuck:
            self._recover(stuck.rule)
            return NOTHING._replace(problems=[self.trouble])
        if outcome.runaways:
            self._switched_off.update(outcome.runaways)
            self.trouble = next(text for text in outcome.problems if "switched off" in text)
        return outcome

    def close(self) -> None:
        if self._engine:
            self._engine.close()

    def _recover(self, rule: int) -> None:
        if rule == NO_RULE:
            cause = "matching the rules' patterns never ends, so these rules are dropped."
            self.trouble = str(InputError(self._sources[0].path, cause))
            self._sources, self._earlier, self._switched_off = self._earlier, [], set()
        else:
            forms = (form for source in self._sources for form in top_level_forms(source))
            form = [form for form in forms if form.words[0] == "defrule"][rule]
            cause = "it does not end, or it ends CLIPS, so it is switched off."
            self.trouble = str(form.error(f"in rule {form.words[1]}: {cause}"))
            self._switched_off.add(rule)
        self._engine = None
        with contextlib.suppress(InputError):
            if self._sources:
                self._replace(RemoteEngine(self._sources, self._seed, self._switched_off))

    def _replace(self, engine: RemoteEngine) -> None:
        self.close()
        self._engine, self._is_new = engine, True
        self.loads += 1


def _stamp(path: Path) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
