"""The Japanese messages against the English, in src/text and in the recipes."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"
MESSAGE = re.compile(r'^MESSAGE\(\s*(\w+),\s*((?:"(?:[^"\\]|\\.)*"\s*)+)\)', re.MULTILINE)
# What a translation must carry over as it is.
KEPT = {
    "slots": r"\{\d\}",
    "options": r"(?<![A-Za-z0-9-])--[a-z][a-z_-]*",
    "quoted commands": r"`[^`']*`",
    "example commands": r"(?m)^  (ongpu(?: [!-~]+)*)",
}


def table(language):
    """The messages by name, for each file that the program is built with."""
    files = {}
    listed = re.findall(r'#include "(text/.*)"', (SOURCE / f"text/{language}/all.def").read_text())
    paths = {path.removeprefix(f"text/{language}/"): SOURCE / path for path in listed}
    paths |= {f"recipes/{p.parent.name}": p for p in SOURCE.glob(f"recipes/*/{language}.def")}
    for file, path in paths.items():
        source = path.read_text()
        messages = MESSAGE.findall(source)
        assert len(messages) == source.count("\nMESSAGE(") + source.startswith("MESSAGE("), path
        files[file] = {
            name: "".join(re.findall(r'"((?:[^"\\]|\\.)*)"', literals)).replace("\\n", "\n")
            for name, literals in messages
        }
    return files


ENGLISH, JAPANESE = table("en"), table("ja")
PAIRS = [
    (f"{file}: {name}", text, JAPANESE[file][name])
    for file, messages in ENGLISH.items()
    for name, text in messages.items()
    if name in JAPANESE.get(file, {})
]


def refuse(heading, lines):
    if lines:
        pytest.fail("\n".join([heading, *lines]), pytrace=False)


def test_every_message_is_translated():
    missing = {
        file: [name for name in messages if name not in JAPANESE.get(file, {})]
        for file, messages in ENGLISH.items()
    }
    assert len(PAIRS) > 500
    refuse(
        "Missing in Japanese, or in a file that all.def does not include:",
        [f"{file}: {' '.join(names)}" for file, names in missing.items() if names],
    )


@pytest.mark.parametrize("what", KEPT)
def test_a_translation_keeps(what):
    def differing(english, japanese):
        return set(re.findall(KEPT[what], english)) ^ set(re.findall(KEPT[what], japanese))

    refuse(
        f"These {what} are in only one of the two:",
        [f"{name}: {sorted(odd)}" for name, *texts in PAIRS if (odd := differing(*texts))],
    )


def test_no_sentence_is_copied_untranslated():
    sentence = re.compile(r"[a-z]+ [a-z]+ [a-z]+ ")
    refuse(
        "These are still English:",
        [
            name
            for name, english, japanese in PAIRS
            if sentence.search(english) and japanese.isascii()
        ],
    )
