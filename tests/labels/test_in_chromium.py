import json

import pytest
from html_checks import MARKUP, assert_fits, assert_inert
from labels.labelling import better, labels_of, number, pairs, quality, saved
from sklearn.metrics import cohen_kappa_score
from support import wait_until

import swapjudge
from swapjudge.cli import main


def press(tab, key, **options):
    tab.send("Input.dispatchKeyEvent", type="keyDown", key=key, **options)


def click(tab, selector, times=1):
    x, y = tab.value(
        f"{{ const r = document.querySelector({selector!r}).getBoundingClientRect();"
        "return [r.x + r.width / 2, r.y + r.height / 2] }"
    )
    for count in range(1, times + 1):
        for kind in ("mousePressed", "mouseReleased"):
            tab.send(
                "Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=count
            )


def begin(tab, name):
    tab.type("#name", name)
    tab.press_enter()


def place(tab):
    return tab.texts("#place")[0]


def download(tab, folder, button="#save"):
    folder.mkdir()
    tab.send("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
    click(tab, button)
    wait_until(lambda: any(file.stat().st_size for file in folder.glob("*.json")))
    return next(folder.glob("*.json"))


@pytest.mark.slow
def test_sixty_pairs_with_a_reload_give_the_accuracy_of_the_clicks(tab, judge, out, tmp_path):
    rows, page, meant = pairs(150), tmp_path / "label.html", {}
    verdicts = {pair.id: pair for pair in judge(rows).pairs()}
    assert main(["label", str(out), "--sample", "60", "--out", str(page)]) == 0
    tab.open(page)
    begin(tab, "person 1")
    for step in range(60):
        if step == 30:
            tab.open(page, width=390)
        heading, prompt, *answers = tab.texts("#place, #request .text, #answers .text")
        assert heading == f"Pair {step + 1} of 60"
        row = rows[number(prompt)]
        pick = int((quality(answers[0]) > quality(answers[1])) == (step % 7 == 0))
        key, button = [("1", "#first"), ("2", "#second")][pick]
        meant[row["id"]] = "a" if answers[pick] == row["answer_a"] else "b"
        if step % 13 == 5:
            key, button, meant[row["id"]] = "t", "#tie", "tie"
        if step in (9, 44):
            key, button = "s", "#skip"
            del meant[row["id"]]
        if step % 20 == 3:  # a slip, mended
            press(tab, "1" if key == "2" else "2")
            press(tab, "ArrowLeft") if step < 30 else click(tab, "#back")
        press(tab, key) if step < 30 else click(tab, button)
    assert tab.texts("#tally") == ["You labelled 58 pairs and skipped 2."]
    assert_inert(tab)
    file = download(tab, tmp_path / "downloads")
    assert file.stat().st_size < 3000
    assert not [word for word in ("heron", "finch", "pair-", '"a"') if word in file.read_text()]

    assert main(["report", str(out), "--labels", str(file)]) == 0
    summary = json.loads((out / "summary.json").read_text())
    assert labels_of(swapjudge.load(out)) == meant
    assert sum(meant.get(row["id"], better(row)) != better(row) for row in rows) > 10
    right = [one.winner == label for n, label in meant.items() for one in verdicts[n].passes]
    assert summary["labels"]["accuracy"]["value"] == pytest.approx(sum(right) / 116)
    kappa = cohen_kappa_score(list(meant.values()), [verdicts[name].winner for name in meant])
    assert summary["labels"]["kappa"]["value"] == pytest.approx(kappa)
    assert summary["matchups"][0]["label_corrected"]
    assert summary["people"]["fair"]


@pytest.mark.slow
def test_progress_belongs_to_one_page_and_one_person(tab, judge, page, out, tmp_path):
    judge(pairs(20))
    small, large = page(5, "small.html"), page(8, "large.html")
    tab.open(small)
    begin(tab, " ")
    assert tab.value("document.querySelector('#pair').hidden")
    begin(tab, "person 1")
    press(tab, "ArrowRight")
    press(tab, "1", autoRepeat=True)
    assert place(tab) == "Pair 1 of 5"
    click(tab, "#first", times=2)
    press(tab, "2")
    assert place(tab) == "Pair 3 of 5"

    tab.open(large)
    begin(tab, "person 1")
    assert place(tab) == "Pair 1 of 8"

    tab.open(small)
    file = download(tab, tmp_path / "downloads", "#save-now")
    assert place(tab) == "3 pairs left"
    click(tab, "#leave")
    begin(tab, "person 2")
    assert place(tab) == "Pair 1 of 5"
    tab.value("sessionStorage.clear()")  # as in a new tab
    tab.open(small)
    click(tab, "#known button")
    assert place(tab) == "Pair 3 of 5"

    assert swapjudge.load(out, labels=file).summary.people.labelled == 2
    swapjudge.load(out, labels=saved(small, "person 3"))
    tab.open(page(9, "later.html"))
    begin(tab, "Person 3")
    assert place(tab) == "Pair 1 of 4"


def test_labels_can_be_handed_in_without_storage_or_a_download(tab, judge, page, out, tmp_path):
    judge(pairs(2))
    tab.open(page())
    tab.value("{ Storage.prototype.setItem = () => { throw new Error('full') } }")
    begin(tab, "person 1")
    press(tab, "t")
    press(tab, "t")
    assert not tab.value("document.querySelector('#no-storage').hidden")
    pasted = tmp_path / "pasted.txt"
    pasted.write_text("\n" + tab.value("document.querySelector('#copy').value"), "utf-8-sig")
    assert list(labels_of(swapjudge.load(out, labels=pasted)).values()) == ["tie", "tie"]
    download(tab, tmp_path / "downloads")  # or the page would ask before it is left


def test_every_text_is_shown_whole_as_text_and_fits_a_phone(tab, run, page):
    code = "```python\ndef f():\n    return '" + "x" * 300 + "'\n```\n"
    long = f"{MARKUP} $style Use `f`:\n{code}" + "word " * 20_000 + "quality=0.9"
    turns = [("system", "Be brief."), ("user", "Hello"), ("assistant", "Hi"), ("user", MARKUP)]
    row = {
        "prompt": [{"role": role, "content": text} for role, text in turns],
        "answer_a": long,
        "answer_b": "if x:\n    y()\n# quality=0.1",
        "reference": "The reference",
        "context": "The passage",
        "secret": "Not shown",
    }
    run([row], show="context", criteria=f"Safety first. {MARKUP}")
    path = page()
    assert "Not shown" not in path.read_text("utf-8")
    tab.open(path, width=390)
    assert tab.texts("#start .criteria") == [f"Safety first. {MARKUP}"]
    assert_fits(tab)
    begin(tab, MARKUP[:60])
    conversation = "".join(role + text for role, text in turns)
    assert tab.texts("#request .text") == [conversation, "The passage", "The reference"]
    assert set(tab.texts("#answers .text")) == {long, row["answer_b"]}
    assert set(tab.texts("#answers pre")) == {code, row["answer_b"]}
    assert "monospace" in tab.value("getComputedStyle(document.querySelector('pre')).fontFamily")
    assert tab.value("document.querySelector('#skip').getBoundingClientRect().bottom < innerHeight")
    assert_fits(tab)
    assert_inert(tab)

    tab.value("document.body.append(make('script', '', 'window.ran = 1'))")
    assert not tab.value("window.ran")
