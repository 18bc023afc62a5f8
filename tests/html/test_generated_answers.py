"""The page of `swapjudge generate`, as a browser shows it."""

from generate.models import completion
from html_checks import MARKUP, assert_fits, assert_inert

import swapjudge


def test_each_answer_shows_its_turns_and_reasoning_or_why_it_is_missing(tab, provider, out):
    replies = {
        "Add.": completion("Four.", reasoning="Two and two."),
        "Why?": completion(MARKUP),
        "Go on.": completion("And so", "length", output=10),
        "Tell.": completion(None, refusal="I will not."),
    }
    provider.script = lambda request: replies[request.text]
    rows = [{"turns": ["Add.", "Why?"]}, {"prompt": "Go on."}, {"prompt": "Tell."}]
    model = {"model": "openai/sim", "base_url": provider.url, "max_tokens": 10}
    swapjudge.generate(rows, out=out, quiet=True, **model)
    tab.open(out / "report.html", width=320)

    def only(outcome):
        tab.choose("#outcome", outcome)
        (text,) = tab.texts("#list > *")
        assert_inert(tab)
        assert_fits(tab)
        return text

    assert len(tab.texts("#list > *")) == 3
    assert "Add." in tab.texts("#list > *")[-1]
    whole = only("answered")
    places = [whole.index(text) for text in ("Add.", "Two and two.", "Four.", "Why?", MARKUP)]
    assert places == sorted(places)
    assert all(text in only("refused") for text in ("No answer", "I will not."))
    tab.value("[...document.querySelectorAll('dt a')].find(a => a.text == 'cut off').click()")
    (cut,) = tab.texts("#list > *")
    assert "And so" in cut
