"""Finds a model's files, in a folder or on the Hugging Face Hub. Only data is fetched: no code, no pickles."""

import json
from contextlib import suppress
from pathlib import Path

from docjax.errors import HubError, InputError

NLI_ENCODER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"  # What both shipped models adapt.
WEIGHTS = "model.safetensors"
_WEIGHTS_INDEX = "model.safetensors.index.json"
TOKENIZER_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "spm.model", "sentencepiece.bpe.model")
_WANTED = [WEIGHTS, "fusion.safetensors", "model-*.safetensors", "*.json", "merges.txt", *TOKENIZER_FILES]
_UNWANTED = ["onnx/*", "openvino/*", "coreml/*", "runs/*", "checkpoint-*"]


def locate(model: str | Path, revision: str | None = None) -> Path:
    """The folder that holds `model`. A model that was fetched before needs no network."""
    folder = Path(model).expanduser()
    if model and folder.is_dir():
        return folder
    if folder.exists() and model:
        raise InputError(f"model {model} is a file; give the folder that holds config.json")

    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    def snapshot(*, offline: bool) -> Path:
        wanted = {"allow_patterns": _WANTED, "ignore_patterns": _UNWANTED, "local_files_only": offline}
        return Path(snapshot_download(str(model), revision=revision, **wanted))  # type: ignore[call-overload]

    try:
        with suppress(OSError):
            if _is_whole(cached := snapshot(offline=True)):
                return cached
        return snapshot(offline=False)
    except HFValidationError:
        raise InputError(f"model {str(model)!r} is neither a folder nor a Hugging Face name") from None
    except Exception as error:  # The client raises its HTTP library's errors as well as its own.
        raise HubError(f"cannot load model {model}: {_explain(error)}") from error


def weight_files(folder: Path) -> list[Path]:
    if (folder / WEIGHTS).exists() or not (folder / _WEIGHTS_INDEX).exists():
        return [folder / WEIGHTS]
    shards = json.loads((folder / _WEIGHTS_INDEX).read_bytes())["weight_map"].values()
    return [folder / Path(shard).name for shard in sorted(set(shards))]


def _is_whole(folder: Path) -> bool:
    """An interrupted download leaves some of the files."""
    needed = [folder / "config.json", *weight_files(folder)]
    return all(map(Path.exists, needed)) and any((folder / name).exists() for name in TOKENIZER_FILES)


def _explain(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause is not None:
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status in (401, 403, 404):
            return (
                f"there is no such folder, and the Hugging Face Hub has no such model or refuses it (HTTP {status}); "
                "check the name, or set HF_TOKEN for a private model"
            )
        if isinstance(cause, OSError) and cause.filename:
            return f"{cause.strerror}: {cause.filename}"
        cause = cause.__cause__
    return (
        "there is no such folder or downloaded model, and the Hugging Face Hub cannot be reached; "
        "connect to the network once, or give a model folder"
    )
