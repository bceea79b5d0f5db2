"""The manual names every command, option and setting that there is, and no other."""

import re

import pytest

from refcoord import __version__
from refcoord.core.config import Settings, known_settings, parse_settings
from refcoord.lines import journal
from refcoord.protocol import records
from refcoord.view import database
from tests.docs.manual import MANUAL, PROJECT, code_in, page, pages
from tests.support.world import Checkout

LONG_FORMS = {"--message": "-m", "--file": "-F", "--limit": "-n", "--help": "-h"}
EVERYWHERE = {"--session", "--json", "-h"}


def options_in(text):
    return {LONG_FORMS.get(name, name) for name in re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", text)}


def documented_commands():
    synopses = [code_in(row[0])[0] for row in page("docs/commands.md").table("Command", "Does")]
    return {re.match(r"[a-z]+( [a-z]+)?", line)[0]: options_in(line) for line in synopses}


COMMANDS = documented_commands()
SHARED = options_in(" ".join(row[0] for row in page("docs/commands.md").table("Option", "Where")))


@pytest.fixture
def listed(world):
    """The first column of a section of a command's help."""

    def read(command, section):
        anywhere = Checkout(world.machine("Alice"), world.root)
        text = anywhere.refcoord(*command.split(), "--help").out.partition(f"\n{section}:\n")[2]
        return re.findall(r"^  (\S+(?:, \S+)?)", text.partition("\n\n")[0], re.MULTILINE)

    return read


def test_the_commands_are_the_documented_ones(listed):
    commands = listed("", "Commands") + [f"inbox {name}" for name in listed("inbox", "Commands")]
    assert set(commands) - {"inbox"} == set(COMMANDS)


def test_the_shared_options_are_the_documented_ones(listed):
    assert options_in(" ".join(listed("", "Options"))) == SHARED | EVERYWHERE


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_options_are_the_documented_ones(listed, command):
    assert options_in(" ".join(listed(command, "Options"))) == COMMANDS[command] | EVERYWHERE


@pytest.mark.parametrize("source", MANUAL + pages("hooks/plugin/**/*.md"), ids=str)
def test_every_command_line_that_a_page_mentions_exists(source):
    mention = r"(?:^|\$ |&& )refcoord ((?:inbox )?[a-z]+)([^&#|]*)"
    for command, rest in re.findall(mention, "#\n".join(source.code), re.MULTILINE):
        assert command in COMMANDS
        assert options_in(rest) <= COMMANDS[command] | EVERYWHERE, command


@pytest.mark.parametrize("source", [each for each in MANUAL if each.blocks("toml")], ids=str)
def test_toml_examples_are_valid_settings(source):
    for block in source.blocks("toml"):
        assert parse_settings(block.content.encode(), str(source)) != Settings()


def test_the_examples_in_a_new_settings_file_are_valid():
    template = (PROJECT / "hooks/config.toml").read_text().format(repository="shop")
    uncommented = re.sub(r"^# (?=\[|\w+ = )", "", template, flags=re.MULTILINE)
    assert parse_settings(uncommented.encode(), "config.toml").paths.free


def test_the_settings_and_their_defaults_are_the_documented_ones():
    rows = page("docs/configuration.md").table("Key", "Default")
    defaults = {code_in(key)[0]: default for key, default, _ in rows}
    assert set(defaults) == set(known_settings())

    literal = {key: m[1] for key in defaults if (m := re.fullmatch(r"`([^`]*)`", defaults[key]))}
    text = "\n".join(f"{key} = {value}" for key, value in literal.items())
    assert parse_settings(text.encode(), "the table") == Settings()


def test_the_changelog_has_this_release_and_its_formats():
    changelog = page("CHANGELOG.md")
    assert __version__.replace(".", "") in changelog.anchors
    versions = [int(version) for _, version in changelog.table("Stored format")]
    assert versions == [records.VERSION, database.VERSION, journal.VERSION]
