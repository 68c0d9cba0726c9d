"""The XML of the DLEF corpus (Qian et al., 2019)."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from docjax.errors import InputError
from docjax.records import Record
from docjax.text.words import count_words

_LABEL = "document_level_value"
_PARAGRAPH_END = re.compile(r"-EOP-\s*\.?")
_DATE = re.compile(r"\d{4}\s*[-/.年]\s*\d{1,2}\s*[-/.月]|\d{1,2}\s*:\s*\d\d|\b[A-Z][a-z]+\.? \d{1,2} ?, \d{4}")
_DATE_LINE_WORDS = 20


def read_dlef(file: Path) -> Iterator[Record]:
    """A document is any element with a document-level value."""
    index = 0
    with file.open("rb") as stream:
        try:
            for _, element in ElementTree.iterparse(stream):
                if _LABEL in element.attrib:
                    yield Record(_fields(element, index), index, f"{file}, document {index + 1}")
                    element.clear()
                    index += 1
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{file}, document {index + 1}: cannot read the XML: {error}") from None
    if not index:
        raise InputError(f"{file}: no element has a {_LABEL} attribute")


def _fields(document: Element, index: int) -> dict[str, object]:
    sentences = [text for sentence in document.iter("sentence") if (text := _text(sentence))]
    # DLEF has no event sentence. A whole mention would give the label away, so the commonest trigger stands in.
    triggers = Counter(filter(None, map(_text, document.iter("event"))))
    dated = len(sentences) > 2 and _DATE.search(sentences[1]) and count_words(sentences[1]) <= _DATE_LINE_WORDS
    name = document.get("id", str(index))
    return {
        "id": name,
        "group": name,
        "label": document.get(_LABEL),
        "event": triggers.most_common(1)[0][0] if triggers else "",
        "dlef_sentences": sentences,
        "topic": 2 if dated else int(len(sentences) > 1),  # After the headline, and any date line.
    }


def _text(element: Element) -> str:
    return " ".join(_PARAGRAPH_END.sub(" ", "".join(element.itertext())).replace("_", " ").split())
