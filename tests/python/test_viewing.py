from pathlib import Path
from xml.etree import ElementTree

import pytest

import netlift

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "examples/demo/digits.keras"


def figures(**options):
    svg = ElementTree.fromstring(netlift.view(DIGITS, format="svg", **options))
    return [text.text for text in svg.iterfind(".//*[@class='figure']") if text.text]


def test_a_picture_is_coloured_as_asked():
    assert figures(color="macs") == ["9.22k", "295k", "5.12k"]
    table = netlift.LatencyTable.load(ROOT / "tests/fixtures/latency-table-1.txt")
    for times in (figures(measure=True), figures(table=table, simplified=True)):
        assert times
        assert all(time.endswith("s") for time in times)


def test_a_page_is_the_default_and_an_unknown_colour_is_refused():
    assert netlift.view(netlift.load(DIGITS)).startswith("<!doctype html>")
    with pytest.raises(ValueError, match="color is one of"):
        netlift.view(DIGITS, color="red")
