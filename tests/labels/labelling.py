"""Pairs whose better answer can be read from their texts, and people who label them."""

import json
import re

from swapjudge.testing import synthetic_pairs

MODELS = {"model_a": "heron-2", "model_b": "finch-1"}


def pairs(n, **settings):
    return [row | MODELS for row in synthetic_pairs(n, **{"win_rate": 0.7} | settings)]


def quality(text):
    return float(re.search(r"quality=([\d.]+)", str(text))[1])


def number(text):
    return int(re.search(r"\d+", str(text))[0])


def by_quality(prompt, first, second):
    """Right, but for every fifth question, where it picks the first answer."""
    return "first" if number(prompt) % 5 == 0 or quality(first) > quality(second) else "second"


def better(row):
    return "a" if quality(row["answer_a"]) > quality(row["answer_b"]) else "b"


def data_of(page):
    source = page.read_text("utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', source)[1])


def questions(page):
    return [number(pair["prompt"]) for pair in data_of(page)["pairs"]]


def rightly(pair):
    return max(pair["answers"], key=lambda answer: quality(answer["turns"]))["key"]


def wrongly(pair):
    return min(pair["answers"], key=lambda answer: quality(answer["turns"]))["key"]


def saved(page, person="person 1", choose=rightly, day=1):
    """The file that the page would save. A choice of None leaves the pair open."""
    data = data_of(page)
    labels = {pair["key"]: choose(pair) for pair in data["pairs"] if person not in pair["done_by"]}
    content = {
        "swapjudge_labels": 1,
        "person": person,
        "saved": f"2026-01-{day:02}T12:00:00.000Z",
        "drawn_from": data["drawn_from"],
        "columns": data["columns"],
        "labels": {key: choice for key, choice in labels.items() if choice},
    }
    path = page.with_name(f"{page.stem} {person} {day}.json")
    path.write_text(json.dumps(content), "utf-8")
    return path


def labels_of(result):
    return {pair.id: pair.label for pair in result.pairs() if pair.label}


def warned(result, words):
    return any(words in warning for warning in result.summary.warnings)
