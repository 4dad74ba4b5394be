"""An agent that runs in Soar."""

import codecs
import re
import tempfile
from pathlib import Path

import soar_sml as sml

from veto_common.errors import InputError, VetoError
from veto_common.files import MEGABYTE, read_bytes, read_text
from veto_mapping.maps.roomsworld.world_file import STORAGE
from veto_sim.roomsworld.agents.base import Agent, Briefing, Output
from veto_sim.roomsworld.agents.soar_input import Mirror, tree_of
from veto_sim.roomsworld.agents.soar_output import OutputLink
from veto_sim.roomsworld.link.inputs import Input
from veto_sim.roomsworld.link.parameters import typed_word

MAX_BYTES = 64 * MEGABYTE
DECISIONS_A_TURN = 15
"""A turn ends sooner with the first output."""
PARAMETERS = {
    "areas-held-in": "wm",
    "objects-held-in": "wm",
    "look-ahead-planning": "yes",
    "search-control-go-to-gateway": "yes",
    "delete-old-areas": "false",
    "mission": "clean-rooms",
}
"""The original's agents wait for the host to put these on the top state's ^parameters."""
SETTINGS = ("learn", "epmem-learning", "smem-learning", "epmem-exclusions", "misc-commands")
OLD_COMMANDS = {"indif": "decide indifferent-selection", "wait": "soar wait-snc"}
CHUNKING = {"on": "always", "only": "only", "off": "never"}
_HALTED = re.compile(r"Interrupt received\.|(This Agent|System) halted\.")
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class SoarAgent(Agent):
    def __init__(self, briefing: Briefing, path: Path) -> None:
        super().__init__(briefing)
        # Soar would otherwise listen for debuggers on every network interface.
        self._kernel = sml.Kernel.CreateKernelInCurrentThread(True, sml.Kernel.kSuppressListener)
        self._kernel.SetAutoCommit(False)
        self._soar = soar = self._kernel.CreateAgent(briefing.name)
        soar.SetBlinkIfNoChange(False)
        soar.SetOutputLinkChangeTracking(False)
        self._path, self._written = path, ""
        try:
            self._prepare(path)
        except VetoError:
            self.close()
            raise
        soar.RegisterForPrintEvent(sml.smlEVENT_PRINT, self._on_print, None)
        self._input, self._output = Mirror(soar, soar.GetInputLink()), OutputLink(soar)

    @property
    def decisions(self) -> int:
        return int(self._soar.GetDecisionCycleCounter())

    def decide(self, seen: Input, output: Output) -> None:
        soar = self._soar
        self._input.show(tree_of(seen))
        self._output.attend(output.link)
        soar.Commit()
        soar.RunSelfTilOutput()
        self._output.attend(output.link)
        if "Goal stack depth exceeded" in self._written:
            cause = "Soar gave up on an endless stack of impasses"
            raise InputError(self._path, f"{cause}; an agent that waits needs `soar wait-snc on`.")
        lines, self._written = _HALTED.sub("", self._written).splitlines(), ""
        for line in filter(str.strip, lines):
            self.briefing.say(line.strip())
        if soar.GetRunState() == sml.sml_RUNSTATE_HALTED:
            output.halt()

    def close(self) -> None:
        self._kernel.Shutdown()

    def command(self, line: str) -> str:
        """Run a line of Soar's own command language."""
        return str(self._soar.ExecuteCommandLine(line))

    def _prepare(self, path: Path) -> None:
        for old, new in OLD_COMMANDS.items():
            self.command(f"alias {old} {new}")
        self.command(f"soar max-nil-output-cycles {DECISIONS_A_TURN}")
        self.command("trace 0")
        if self._source(path):
            # Soar has since dropped settings of semantic memory that the original's agents make.
            self.command("production excise --all")
            self.command("alias smem echo --")
            if problem := self._source(path):
                raise problem
            self.command("alias --remove smem")
        self._apply_settings()
        self._give_parameters()
        self.command(f"decide set-random-seed {self.briefing.seed}")

    def _source(self, path: Path) -> InputError | None:
        with tempfile.TemporaryDirectory(prefix="veto-") as folder:
            readable = path
            if read_bytes(path, MAX_BYTES).startswith(_BOMS):
                readable = Path(folder) / "agent.soar"
                text = f"pushd {_quoted(path.parent)}; {read_text(path, MAX_BYTES)}\npopd\n"
                readable.write_text(text)
            here = Path.cwd()
            report = self.command(f"source {_quoted(readable)}")
            has_loaded = self._soar.GetLastCommandLineResult()
            # A file that fails leaves the process in the folder that it had gone to.
            self.command(f"cd {_quoted(here)}")
        if has_loaded:
            return None
        found = re.search(r"\t(.+?):(\d+)(?::\d+)?$", report, re.MULTILINE)
        cause = " ".join(report[: found.start() if found else None].lstrip("*# \n").split())[-300:]
        if not found:
            return InputError(path, cause)
        return InputError(path if found[1] == str(readable) else found[1], cause, int(found[2]))

    def _apply_settings(self) -> None:
        given = {key: " ".join(texts).lower() for key, texts in self.briefing.properties.items()}
        lines = [f"chunk {CHUNKING[given['learn']]}"] if given.get("learn") in CHUNKING else []
        for memory in ("epmem", "smem"):
            if given.get(f"{memory}-learning") == "true":
                lines.append(f"{memory} --set learning on")
        # Setting an exclusion toggles it, and these two are excluded from the start.
        excluded = {"epmem", "smem"} ^ set(given.get("epmem-exclusions", "epmem smem").split())
        lines += [f"epmem --set exclusions {_quoted(name)}" for name in sorted(excluded)]
        for line in (*lines, *self.briefing.properties.get("misc-commands", ())):
            report = self.command(line.replace("waitsnc --disable", "soar wait-snc off"))
            if not self._soar.GetLastCommandLineResult():
                self.briefing.say(f"Soar refuses `{line}`: {' '.join(report.split())}")

    def _give_parameters(self) -> None:
        properties = self.briefing.properties
        given = {key: " ".join(texts) for key, texts in properties.items() if key not in SETTINGS}
        if "mission" in given:
            given["mission"] = given["mission"].lower().replace("_", "-")
        parameters = PARAMETERS | given | {STORAGE: str(self.briefing.storage)}
        values = " ".join(f"^{_symbol(key)} {_symbol(text)}" for key, text in parameters.items())
        self.command(
            "sp {veto*parameters (state <s> ^superstate nil ^name robot ^parameters <p>) "
            f"--> (<p> {values})}}"
        )

    def _on_print(self, _event: int, _data: object, _agent: object, text: str) -> None:
        self._written += text


def _quoted(text: object) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", str(text)) + '"'


def _symbol(text: str) -> str:
    word = typed_word(text)
    return (
        f"|{re.sub(r'[|{}]|[^ -~]', '_', text)}|".replace("\\", "/") if word == text else str(word)
    )
