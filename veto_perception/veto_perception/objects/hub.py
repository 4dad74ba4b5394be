"""Finds a detector's files: in the user's folder, or on the Hugging Face hub."""

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from veto_common.errors import InputError, VetoError
from veto_common.files import MEGABYTE

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
CONFIG, PREPARATION = "config.json", "preprocessor_config.json"
WEIGHTS = ("onnx/model.onnx", "model.onnx", "model.safetensors")
LARGEST_BYTES = 1000 * MEGABYTE

Report = Callable[[float], None]
"""It is told the share that has been downloaded."""


class ModelFiles(NamedTuple):
    config: Path
    preparation: Path
    weights: Path


def files_of(source: str, report: Report = lambda _: None) -> ModelFiles:
    """`source` is the absolute path of a folder, or a name on the hub."""
    if Path(source).is_absolute():
        return _files_in(Path(source))
    # Only here, since the lab file's reader needs this module too, and these are slow to load.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub
    from huggingface_hub import errors

    # What has been downloaded once works with no network.
    cached = hub.try_to_load_from_cache(source, CONFIG)
    with contextlib.suppress(InputError):
        if isinstance(cached, str):
            return _files_in(Path(cached).parent)
    try:
        present = {each.rfilename for each in hub.model_info(source).siblings or ()}
        weights = next((name for name in WEIGHTS if name in present), None)
        if weights is None or not {CONFIG, PREPARATION} <= present:
            raise VetoError(f"{source} is no detector: {_NEEDED}")
        if (hub.get_hf_file_metadata(hub.hf_hub_url(source, weights)).size or 0) > LARGEST_BYTES:
            raise VetoError(f"{source} is over the limit of {LARGEST_BYTES // MEGABYTE} MB.")
        hub.hf_hub_download(source, weights, tqdm_class=_bar(report))
        hub.hf_hub_download(source, PREPARATION)
        return _files_in(Path(hub.hf_hub_download(source, CONFIG)).parent)
    except VetoError:
        raise
    except errors.RepositoryNotFoundError:
        raise VetoError(f"the hub has no model '{source}', or it needs HF_TOKEN.") from None
    except Exception as error:
        # The client passes on the errors of whichever HTTP library it uses.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise VetoError(f"{source} cannot be downloaded ({cause}).") from None


_NEEDED = f"it needs {CONFIG}, {PREPARATION}, and {' or '.join(WEIGHTS[1:])}."


def _files_in(folder: Path) -> ModelFiles:
    if not folder.is_dir():
        raise InputError(folder, "there is no such folder.")
    weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
    if not (weights and (folder / CONFIG).is_file() and (folder / PREPARATION).is_file()):
        raise InputError(folder, f"this is no detector: {_NEEDED}")
    if weights.stat().st_size > LARGEST_BYTES:
        raise InputError(weights, f"the file is over the limit of {LARGEST_BYTES // MEGABYTE} MB.")
    return ModelFiles(folder / CONFIG, folder / PREPARATION, weights)


def _bar(report: Report) -> Any:
    """The hub's own progress bar, which also tells `report`."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def update(self, n: float | None = 1) -> Any:
            self.done = getattr(self, "done", 0.0) + (n or 0)
            report(min(self.done / (self.total or LARGEST_BYTES), 1.0))
            return super().update(n)

    return Bar
