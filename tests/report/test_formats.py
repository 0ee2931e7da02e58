import csv
import io
import pickle
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.iolib.summary import Summary as StatsmodelsSummary

from statsmodels_hyptest.report import Displayed, Summary, Table

AWKWARD = ["x1<x2<x3", "C(g)[T.<b>_%$]", r"\input{x} ^ ~ | # &", "[a] > b", 'Q("a, b")', "ü ≥ β"]
words = st.text(st.characters(codec="ascii", categories=["L", "N", "P", "S"]), min_size=1)
texts = st.lists(words, min_size=1, max_size=30).map(" ".join)


def everywhere(text):
    tables = [Table([(text, text)]), Table([(text, "0.5")], ["", text])]
    return Summary(text, [("Key", text)], tables, [text], [text])


def html_pieces(html):
    tags, data = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.handle_data = data.append
    parser.feed(html)
    return tags, [piece for piece in data if piece.strip()]


def latex_of(text):
    return (
        Table([(text, "1")], ["", "x"]).as_latex_tabular().split("\\midrule\n")[1].split(" & ")[0]
    )


@given(texts)
def test_text_keeps_to_80_columns(text):
    assert max(map(len, everywhere(text).as_text().splitlines())) <= 80


@given(texts)
def test_wrapping_drops_nothing(text):
    for table in Table([("", text)]), Table([(text, "")], ["", "x"]):
        assert text.replace(" ", "") in "".join(table.as_text().split())


def test_a_hypothesis_without_spaces_breaks_between_names():
    names = [f"abs(predictor_{i})" for i in range(12)]
    text = Table([("H1", ">=".join(names))]).as_text()
    assert re.findall(r"abs\(\w+\)", text) == names
    assert text.count(">=") == 11


def test_wide_characters_count_as_two_columns():
    lines = Table([("H1", "年" * 100)]).as_text().splitlines()
    assert [line.count("年") for line in lines] == [0, 38, 38, 24, 0]


def test_columns_that_do_not_fit_continue_below():
    headers = ["", *(f"rank{i}" for i in range(30))]
    text = Table([["x", *(f"0.{i:03d}" for i in range(30))]], headers).as_text()
    assert max(map(len, text.splitlines())) <= 80
    assert re.findall(r"rank\d+", text) == headers[1:]
    assert re.findall(r"0\.(\d+)", text) == [f"{i:03d}" for i in range(30)]


@pytest.mark.parametrize("length", [5, 20, 50, 120])
def test_a_long_name_keeps_its_numbers_beside_it(length):
    headers = ["", "fit", "complexity", "bf_unconstrained", "bf_complement", "pmp", "error"]
    lines = Table([["N" * length, *["0.1234"] * 6]], headers).as_text().splitlines()
    assert max(map(len, lines)) <= 80
    numbered = [line for line in lines if "0.1234" in line]
    assert all(line.startswith("N" * min(length, 50)) for line in numbered)
    assert "".join(numbered).count("0.1234") == 6


def test_control_characters_are_spelled_out():
    assert r"a b\x1b[2J" in everywhere("a\nb\x1b[2J").as_text()


@given(st.sampled_from(AWKWARD) | texts)
def test_html_shows_text_as_text(text):
    tags, data = html_pieces(everywhere(text).as_html())
    assert tags == {"table", "caption", "thead", "tbody", "tr", "th", "td", "p"}
    assert data == [text, "Key:", *[text] * 5, "0.5", text, "Notes:", f"[1] {text}"]


def test_html_is_closed_to_mathjax_and_sets_no_colour():
    html = everywhere("$a$").as_html()
    assert all("mathjax_ignore" in tag for tag in re.findall(r"<(?:table|p) [^>]*>", html))
    assert set(re.findall(r"color:(\w+)", html)) == {"inherit"}


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("x1<x2", r"x1\textless{}x2"),
        ("<b>_%$", r"\textless{}b\textgreater{}\_\%\$"),
        (r"\a{#}", r"\textbackslash{}a\{\#\}"),
        ("^~|", r"\textasciicircum{}\textasciitilde{}\textbar{}"),
        ("[a]", "{}[a]"),
        ("a--b", "a-{}-b"),
        ("ü ≥ βΩ", r"\"{u} $\geq$ $\beta$$\Omega$"),
        ("u\u0308 m²", r"\"{u} m\textsuperscript{2}"),
        ("年", r"\ifdefined\Umathchar 年\else[U+5E74]\penalty100\fi{}"),
    ],
)
def test_latex_escapes(text, latex):
    assert latex_of(text) == latex


@given(texts)
def test_text_adds_no_latex_syntax(text):
    def skeleton(summary):
        latex = re.sub(r"\\[#$%&_{}]", "", summary.as_latex())
        return [latex.count(char) for char in "#$%^_~"], latex.count("{") - latex.count("}")

    assert skeleton(everywhere(text)) == ([0] * 6, 0)


def test_a_long_latex_table_can_break_across_pages():
    latex = Table([(f"H{i}", "1") for i in range(100)], ["", "fit"]).as_latex_tabular()
    assert latex.count(r"\begin{tabular*}") == latex.count("fit") == 3
    assert re.findall(r"H(\d+)", latex) == [str(i) for i in range(100)]


def test_capitals_take_more_room_on_a_page():
    wide, narrow = (Table([("H1", word * 2000)]).as_latex_tabular() for word in ("WIDE ", "thin "))
    assert wide.count(r"\toprule") > 1.5 * narrow.count(r"\toprule")


def test_a_text_longer_than_a_page_can_break_across_pages():
    latex = Table([("H1", " ".join(f"x{i}" for i in range(2000)))]).as_latex_tabular()
    assert latex.count(r"\begin{tabular*}") >= 4
    assert re.findall(r"x(\d+)", latex) == [str(i) for i in range(2000)]


def read_csv(text):
    return list(csv.reader(io.StringIO(text), quoting=csv.QUOTE_NONNUMERIC))


@pytest.mark.parametrize("text", [*AWKWARD, "a;=1+1", "0.2 < a"])
def test_csv_round_trip(text):
    assert read_csv(Table([(text, "0.25", "-1.5e-05")]).as_csv()) == [[text, 0.25, -1.5e-5]]


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a > b", "@a", " =a", "1/2", "007", "1e-400"])
def test_csv_guards_what_a_spreadsheet_would_change(text):
    cells = [cell for row in read_csv(everywhere(text).as_csv()) for cell in row]
    assert text not in cells
    assert cells.count(f"'{text}") == 7


def test_it_behaves_as_a_statsmodels_summary():
    summary = everywhere("a")
    summary.add_extra_txt(["1 < 2"])
    assert isinstance(summary, StatsmodelsSummary)
    assert summary.tables[2].data == [["", "a"], ["a", "0.5"]]
    assert str(pickle.loads(pickle.dumps(summary))).endswith("\n\n1 < 2")
    assert "1 &lt; 2" in summary._repr_html_()


def test_a_displayed_result_shows_its_summary():
    class Result(Displayed):
        def summary(self):
            return everywhere("a")

    summary = everywhere("a")
    assert repr(Result()) == str(Result()) == summary.as_text()
    assert Result()._repr_html_() == summary.as_html()
    assert Result()._repr_latex_() == summary.as_latex()
