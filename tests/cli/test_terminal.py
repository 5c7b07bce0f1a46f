"""Tables keep users' text as text."""

from rayal.cli.terminal import table


def test_columns_line_up_by_what_a_terminal_shows():
    assert table(["", "n"], [["ที่", "1"], ["中文", "200"]]) == "        n\nที่       1\n中文  200"


def test_markup_and_emoji_codes_are_shown_as_written():
    assert table(["[red]a[/red]"], [[":smile:"]]) == "[red]a[/red]\n:smile:"


def test_no_control_code_is_sent(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert table(["name"], [["\x1b[2J\n\x07"]]) == "name\n?[2J??"


def test_a_long_cell_is_not_wrapped_or_cut(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("TERM", "dumb")
    words = " ".join(["word"] * 100)
    assert table(["name", "n"], [[words, "1"]]).splitlines()[1:] == [f"{words}  1"]
