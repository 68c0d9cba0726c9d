"""The same reader in PyTorch, through transformers, and in ONNX Runtime."""

import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from docjax.encoders.batching import TokenSequence

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def padded(sequences: Sequence[TokenSequence], pad_id: int, least: int = 0) -> dict[str, np.ndarray]:
    """To the longest, or to `least` tokens."""
    ids, mask, types = np.zeros((3, len(sequences), max(least, *(len(each.ids) for each in sequences))), np.int64)
    for row, (own, second_start) in enumerate(sequences):
        ids[row, : len(own)], mask[row, : len(own)], types[row, second_start : len(own)] = own, 1, 1
    return dict(zip(_INPUTS, (np.where(mask, ids, pad_id), mask, types), strict=True))


def tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array).to(DEVICE) for name, array in arrays.items()}


def slices(sequences: Sequence[TokenSequence], size: int) -> Iterator[Sequence[TokenSequence]]:
    return (sequences[start : start + size] for start in range(0, len(sequences), size))


def load(folder: Path, dtype: str = "float32") -> torch.nn.Module:
    """transformers picks SDPA where the model has it."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, dtype=getattr(torch, dtype))
    return model.to(DEVICE).eval()


class TorchReader:
    def __init__(self, folder: Path, dtype: str, *, compiled: bool = False, least: int = 0) -> None:
        model = load(folder, dtype)
        self._pad_id, self._least = model.config.pad_token_id, least
        self._model = torch.compile(model, dynamic=True) if compiled else model

    @torch.inference_mode()
    def __call__(self, sequences: Sequence[TokenSequence], batch_size: int) -> np.ndarray:
        """Logits."""
        batches = (tensors(padded(each, self._pad_id, self._least)) for each in slices(sequences, batch_size))
        return torch.cat([self._model(**batch).logits for batch in batches]).float().cpu().numpy()


class OnnxReader:
    """In float32 on a CPU, where ONNX Runtime has no faster exact type; in float16 on a GPU."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        provider = f"{DEVICE.upper()}ExecutionProvider"
        if provider not in onnxruntime.get_available_providers():
            raise RuntimeError("install onnxruntime-gpu")
        model = load(folder, "float32" if DEVICE == "cpu" else "float16")
        self._pad_id = model.config.pad_token_id
        sample = tensors(padded([TokenSequence((5,) * size, size) for size in (9, 12)], self._pad_id))
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            axes, file = {name: {0: "batch", 1: "length"} for name in _INPUTS}, f"{scratch}/reader.onnx"
            torch.onnx.export(
                model, (), file, kwargs=sample, input_names=list(_INPUTS), dynamic_axes=axes, dynamo=False
            )
            self._session = onnxruntime.InferenceSession(file, providers=[provider])

    def __call__(self, sequences: Sequence[TokenSequence], batch_size: int) -> np.ndarray:
        used = [each.name for each in self._session.get_inputs()]
        batches = (padded(each, self._pad_id) for each in slices(sequences, batch_size))
        outputs = [self._session.run(None, {name: batch[name] for name in used})[0] for batch in batches]
        return np.concatenate(outputs, dtype=np.float32)
