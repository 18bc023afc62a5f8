"""What must hold of any page in a browser."""

MARKUP = '</script><img src=x onerror="window.ran=1"><!-- pairs --><b id=live>&amp;{{ 7*7 }}'


def assert_inert(tab):
    """It asked for nothing but itself, nothing was blocked, and no markup came alive."""
    assert len(tab.events("Network.requestWillBeSent")) == 1
    assert not tab.events("Log.entryAdded", "Runtime.exceptionThrown")
    assert tab.value("!window.ran && !document.querySelector('img, #live')")


def assert_fits(tab):
    assert tab.value("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def listed(tab):
    """The ids of all the rows that pass the filters, in the order of the list."""
    tab.value("{ while (!more.hidden) more.click() }")
    return tab.texts(".pair > summary .id")


def after(tab, action):
    """Runs JavaScript that changes the address, and waits until the page has followed."""
    tab.value(
        "new Promise((go, fail) => { addEventListener('hashchange', go, { once: true });"
        f"setTimeout(() => fail(Error('the address stayed')), 60000); {action} }}).then(() => 0)"
    )


def follow(tab, selector, text=""):
    """Clicks the first such link that starts with the text, and gives the rows that it lists."""
    after(
        tab,
        f"[...document.querySelectorAll({selector!r})]"
        f".find(a => a.textContent.startsWith({text!r})).click()",
    )
    return sorted(listed(tab))


def under(title):
    """A selector for the links in the table of that title."""
    return f'[aria-label^="{title}"] a'
