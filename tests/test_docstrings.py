"""help() is the reference: every public callable explains its arguments, result and use."""

import doctest
import inspect
import re

import pytest
from desk import can_run
from public_api import ATTRIBUTES, everything

import slang_lab as sl

SECTION = re.compile(r"^([A-Z][A-Za-z ]+)\n-{3,}\n", re.MULTILINE)
ENTRY = re.compile(r"^(\S[^:\n]*?) : \S.*\n {4}\S", re.MULTILINE)
PUBLIC = {name: value for name, value in everything().items() if not isinstance(value, dict)}


def sections(value):
    opening, *parts = SECTION.split(inspect.getdoc(value) or "")
    return {"": opening} | dict(zip(parts[::2], parts[1::2], strict=True))


def faults(name, value):
    """What the docstring of a public thing lacks."""
    found = sections(value)
    if not found[""].strip():
        yield "an opening line"
    is_made_by_users = name.startswith("sl.") and not (
        inspect.isclass(value) and issubclass(value, Exception)
    )
    if isinstance(value, ATTRIBUTES) or (inspect.isclass(value) and not is_made_by_users):
        return

    signature = inspect.signature(getattr(value, "__func__", value))
    arguments = [each for each in signature.parameters if each not in ("self", "cls")]
    entries = ENTRY.findall(found.get("Parameters", ""))
    described = [each.strip(" *") for entry in entries for each in entry.split(",")]
    if missing := [each for each in arguments if each not in described]:
        yield f"`name : type` and an indented description under Parameters, for {missing}"
    if unknown := [each for each in described if each not in arguments]:
        yield f"the arguments {unknown}, which it describes"
    returns = not inspect.isclass(value) and signature.return_annotation not in (None, "None")
    if returns and not (found.get("Returns") or found.get("Yields")):
        yield "a section Returns"

    owner, _, own_name = name.rpartition(".")
    shown = found.get("Examples", "")
    if owner in PUBLIC:
        shown += sections(PUBLIC[owner]).get("Examples", "")
    code = "".join(each.source for each in doctest.DocTestParser().get_examples(shown))
    if not re.search(rf"\.{own_name}\b", code):
        yield "an example that uses it, under its own Examples or those of its class"


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_is_complete(name):
    lacks = list(faults(name, PUBLIC[name]))
    if lacks:
        pytest.fail(f"{name} lacks " + "; ".join(lacks), pytrace=False)


def test_the_lint_sees_each_fault():
    def measure(sound: str, *, level: float = 0) -> float:
        """Measure.

        Parameters
        ----------
        sound : str
        gain : float
            In dB.
        """

    first, second, *rest = faults("sl.measure", measure)
    assert ("['sound', 'level']" in first, "['gain']" in second) == (True, True)
    assert len(rest) == 2


WITH_EXAMPLES = {inspect.getdoc(v): n for n, v in PUBLIC.items() if "Examples" in sections(v)}


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_EXAMPLES.values())
def test_its_example_runs(name, at_desk):
    names = at_desk | {"project": sl.Project("garden.slang")}
    text = sections(PUBLIC[name])["Examples"]
    test = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    for example in test.examples:
        compile(example.source, name, "single")
        if not example.want:
            # Output that an example does not show is not compared.
            example.want = "..."
    if can_run(text):
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
        report = []
        assert not runner.run(test, out=report.append).failed, "".join(report)
