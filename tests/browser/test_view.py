"""The page of `netlift view`, in headless Chromium. NETLIFT names the command."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "examples/demo/digits.keras"
FIXTURES = ROOT / "tests/fixtures"
RED = "#d32f2f"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a model's page, which must raise no error, open no dialog and ask for nothing but itself."""
    page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
    faults = []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def show(model, *flags, name="page.html"):
        subprocess.run([os.environ["NETLIFT"], "view", model, *flags, "-o", tmp_path / name], check=True)
        page.goto((tmp_path / name).as_uri())
        return page

    yield show
    page.close()
    assert faults == []


def box(page, name):
    return page.locator(".box").filter(has=page.locator(f'text="{name}"')).first


def fill_of(page, name):
    return box(page, name).locator("rect").get_attribute("fill")


def residual_net(path, names):
    """A Keras architecture of sums, each of the layer before it and of one far back."""
    layers = [{"class_name": "InputLayer", "name": "x", "config": {"name": "x", "batch_input_shape": [None, 4]}}]
    for index, name in enumerate(names):
        sources = [layers[-1], layers[index // 2 if index % 10 == 0 else max(index - 3, 0)]]
        inbound = [[[source["name"], 0, 0, {}] for source in sources]]
        layers.append({"class_name": "Add", "name": name, "config": {"name": name}, "inbound_nodes": inbound})
    config = {"name": "net", "layers": layers, "input_layers": [["x", 0, 0]], "output_layers": [[names[-1], 0, 0]]}
    path.write_text(json.dumps({"class_name": "Functional", "keras_version": "2.15.0", "config": config}))
    return path


def test_a_click_shows_a_layers_attributes_and_weights(show):
    page = show(DIGITS)
    expect(page.locator(".shape", has_text="?\u00d74\u00d74\u00d732")).to_be_visible()
    box(page, "conv2").click()
    for words in ["4,640", "294,912", "float32 [3, 3, 16, 32]", "kernel_size", "Mean, deviation"]:
        expect(page.locator("#panel")).to_contain_text(words)
    page.locator("#panel").get_by_role("button", name="pool").click()
    expect(page.locator("#panel h2")).to_have_text("pool")


def test_it_pans_and_zooms(show):
    page = show(DIGITS)
    before = box(page, "conv2").bounding_box()
    page.mouse.move(100, 300)
    page.mouse.down()
    page.mouse.move(160, 340)
    page.mouse.up()
    moved = box(page, "conv2").bounding_box()
    assert (moved["x"] - before["x"], moved["y"] - before["y"]) == pytest.approx((60, 40), abs=0.1)
    page.click("#zoom-in")
    assert box(page, "conv2").bounding_box()["width"] == pytest.approx(1.4 * before["width"], rel=0.02)
    page.keyboard.press("0")
    assert box(page, "conv2").bounding_box() == pytest.approx(before, abs=0.1)


def test_it_switches_graph_and_colouring(show):
    page = show(DIGITS, "--measure", "--table", FIXTURES / "latency-table-1.txt")
    expect(box(page, "conv2").locator(".figure")).to_contain_text("s")
    page.select_option("#color", label="Predicted time")
    expect(page.locator("#panel")).to_contain_text("Most Predicted time")
    page.select_option("#color", label="Multiply-adds")
    expect(box(page, "conv2").locator(".figure")).to_have_text("295k")
    assert len({fill_of(page, name) for name in ["conv1", "conv2", "pool"]}) == 3
    page.select_option("#graph", index=1)
    expect(page.locator(".type", has_text="Dropout")).to_have_count(0)
    expect(page.locator(".type", has_text="MatMul")).to_have_count(1)


def test_only_blockers_are_red_and_the_panel_says_why(show):
    page = show(FIXTURES / "keras-custom/k2-lambda-h5/model.h5")
    for color in ["Type", "Multiply-adds"]:
        page.select_option("#color", label=color)
        red = page.locator(f'.box:has(rect[fill="{RED}"]) .type')
        assert set(red.all_text_contents()) == {"Lambda"}
    expect(page.locator("#panel .blocker").first).to_contain_text("--replace")


@pytest.mark.parametrize("name", ["page.html", "page.svg"])
def test_names_stay_text(show, tmp_path, name):
    names = ["</script><script>alert(1)", '"><img src=x onerror=alert(1)>', "<!--]]>&amp;\\N", "層 é", "__proto__"]
    page = show(residual_net(tmp_path / "<b>.json", [*names, "a\x00\x1b\uffffb"]), name=name)
    assert page.locator(".box title").all_text_contents()[1:6] == names
    expect(page.locator("img, b, parsererror")).to_have_count(0)
    if name == "page.html":
        for index, layer in enumerate(names):
            page.locator(".box").nth(index + 1).click()
            expect(page.locator("#panel h2")).to_have_text(layer)


def test_search_reaches_any_of_2000_layers(show, tmp_path):
    page = show(residual_net(tmp_path / "large.json", [f"sum_{index}" for index in range(2000)]))
    expect(page.locator(".box")).to_have_count(2002)
    expect(box(page, "sum_1500")).not_to_be_in_viewport()
    page.keyboard.press("/")
    page.keyboard.type("SUM_150")
    expect(page.locator("#panel h2")).to_have_text("11 found")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text("sum_1500")
    expect(box(page, "sum_1500")).to_be_in_viewport()
