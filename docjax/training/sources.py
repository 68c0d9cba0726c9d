"""Where training records come from: files, patterns, or TensorFlow Datasets."""

import glob
import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from docjax.errors import InputError
from docjax.records import Columns, Record

ReadFile = Callable[[Path, Columns], Iterator[Record]]
_TFDS = "tfds:"


@dataclass(frozen=True)
class Source:
    """`tfds:NAME` or `tfds:NAME@SPLIT`, or files and patterns separated by commas."""

    text: str
    default_split: str
    read: ReadFile
    columns: Columns = field(default_factory=dict)

    def records(self) -> Iterator[Record]:
        if self.text.startswith(_TFDS):
            return _tfds_records(*self._dataset())
        return (record for file in self.files() for record in self.read(file, self.columns))

    @cached_property
    def digest(self) -> str:
        """Of the content, so that a moved file is the same data and an edited one is not."""
        if self.text.startswith(_TFDS):
            builder, split = self._dataset()
            return f"{builder.info.full_name}@{split}"
        hasher = hashlib.sha256(repr(sorted(self.columns.items())).encode())
        for file in self.files():
            with file.open("rb") as stream:
                hasher.update(hashlib.file_digest(stream, "sha256").digest())
        return hasher.hexdigest()[:32]

    def files(self) -> list[Path]:
        files = []
        for pattern in [self.text] if os.path.isfile(self.text) else filter(None, self.text.split(",")):  # noqa: PTH113
            path = Path(pattern.strip()).expanduser()
            matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
            if not matches:
                raise InputError(f"{pattern}: No such file")
            files += matches
        return files

    def _dataset(self) -> tuple[Any, str]:
        try:
            import tensorflow_datasets as tfds
        except ImportError:
            raise InputError(f"{self.text} needs the tfds extra: pip install '.[tfds]' in the checkout") from None
        name, _, split = self.text.removeprefix(_TFDS).partition("@")
        try:
            # This format needs no TensorFlow.
            return tfds.builder(name, file_format="array_record"), split or self.default_split
        except tfds.core.DatasetNotFoundError:
            raise InputError(f"TensorFlow Datasets has no data set named {name}") from None


def _tfds_records(builder: Any, split: str) -> Iterator[Record]:
    import tensorflow_datasets as tfds

    try:
        builder.download_and_prepare(download_config=tfds.download.DownloadConfig(try_download_gcs=False))
        examples, features = builder.as_data_source(split), builder.info.features
    except Exception as error:  # Downloading fails in its HTTP library's many ways.
        raise InputError(f"cannot read tfds:{builder.name}@{split}: {str(error)[:300]}") from error

    def plain(name: str, value: Any) -> Any:
        if isinstance(features[name], tfds.features.ClassLabel):
            return features[name].int2str(int(value))
        return value.decode() if isinstance(value, bytes) else value

    for index, example in enumerate(examples):
        fields = {name: plain(name, value) for name, value in example.items()}
        yield Record(fields, index, f"tfds:{builder.name}@{split}, row {index + 1}")
