"""The errors that users are meant to see. Anything else is a bug of ours."""


class SwapjudgeError(Exception):
    """Base of every error that swapjudge raises on purpose."""


class InputError(SwapjudgeError):
    """A file or a row cannot be used. The message names the file, the line and the cause."""


class SettingsError(SwapjudgeError):
    """A setting, the judge, the prompt or the run folder cannot be used as given."""


def missing_extra(extra: str, needed_for: str) -> SettingsError:
    return SettingsError(
        f"{needed_for} needs the '{extra}' extra. In your swapjudge checkout, run: "
        f'python -m pip install ".[{extra}]"'
    )


def inert(text: str) -> str:
    """The text as it is, but for characters that would act on a terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
