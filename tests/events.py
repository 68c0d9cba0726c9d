"""Generated documents in which one sentence is about the event, and the others mislead."""

import numpy as np

LANGUAGES = {
    "en": {
        "subjects": ["bridge", "school", "museum", "market", "harbour", "library"],
        "event": "The {} closed",
        "CT+": ["The {} closed today.", "Officials confirmed the {} closed."],
        "CT-": ["The {} never closed.", "Officials denied the {} closed."],
        "PS+": ["The {} may have closed.", "Rumours say the {} closed."],
        "gap": " ",
    },
    "zh": {
        "subjects": ["大桥", "学校", "展馆", "市场", "港口", "书店"],
        "event": "{}关闭",
        "CT+": ["{}今天关闭了。", "官方证实{}关闭。"],
        "CT-": ["{}并未关闭。", "官方否认{}关闭。"],
        "PS+": ["{}可能关闭了。", "传闻称{}关闭。"],
        "gap": "",
    },
}
LABELS = ["CT+", "CT-", "PS+"]


def generate(language, count, seed):
    """Each row's `decisive` is the number of the sentence that decides it."""
    words, random = LANGUAGES[language], np.random.default_rng(seed)
    for number in range(count):
        subjects, labels = random.permutation(words["subjects"])[:5], random.choice(LABELS, 5)
        sentences = [random.choice(words[label]).format(name) for name, label in zip(subjects, labels, strict=True)]
        decisive = int(random.integers(5))
        yield {
            "id": f"{language}-{number}",
            "event": words["event"].format(subjects[decisive]),
            "document": words["gap"].join(sentences),
            "label": str(labels[decisive]),
            "group": f"{language}-{number // 2}",
            "decisive": decisive,
        }
