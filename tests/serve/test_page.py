import json
import os
import subprocess
from pathlib import Path

from support import checkpoints, stubs
from support.browser import END, ENTER, TAB, browser
from support.serving import serving, wait_until

MARKUP = "<img src=x onerror=alert(1)>"


def test_on_a_phone_with_a_token_and_by_keyboard():
    name = Path("it's $a, b.jpg").absolute()
    stubs.noise(640, 640).save(name)
    with (
        serving(model=stubs.detector("m.onnx", names=(MARKUP, "dog")), token="s3cret") as server,
        browser(360, 740) as page,
    ):
        page.open(server.url)
        wait_until(lambda: page.evaluate("document.activeElement.id") == "token")
        page.press(*"s3cret", ENTER)
        wait_until(lambda: "detect" in page.text("#about"))
        page.type("#file", str(name))
        wait_until(lambda: page.text("#count") == "2 results")
        assert page.text("#rows .name") == MARKUP
        assert page.evaluate("document.querySelector('#overlay polygon:nth-of-type(2)').getBBox().x") == 270
        assert "Inference" in page.text("#timings")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert all(
            url.startswith(server.url)
            for url in page.evaluate("performance.getEntriesByType('resource').map(e => e.name)")
        )

        page.evaluate("document.getElementById('model').focus()")
        page.press(TAB, END)
        wait_until(lambda: page.text("#count") == "Nothing found")
        page.press(TAB, TAB, ENTER)
        wait_until(lambda: page.text("#copy") == "Copied")
        environment = os.environ | {"TERCEL_TOKEN": "s3cret", "no_proxy": "*"}
        assert "s3cret" not in page.text("#curl")
        answer = subprocess.check_output(page.text("#curl"), shell=True, env=environment)
        assert json.loads(answer)["images"][0]["results"] == []


def test_masks_maps_and_files_that_a_browser_cannot_show(scene):
    models = {task: str(checkpoints.checkpoint(f"{task}.pt", task)) for task in ("segment", "depth")}
    stubs.noise(64, 48).save("a.tif")
    Path("a.txt").write_text("words")
    with serving(model=json.dumps(models)) as server, browser() as page:
        page.open(server.url)
        wait_until(lambda: "segment" in page.text("#about"))
        page.type("#file", str(scene.absolute()))
        wait_until(lambda: page.evaluate("document.querySelectorAll('#overlay polygon[opacity]').length") == 2)
        page.type("#file", str(Path("a.tif").absolute()))
        wait_until(lambda: page.evaluate("document.getElementById('picture').naturalWidth") == 64)
        page.type("#model", "depth")
        wait_until(lambda: "metres" in page.text("#count"))
        page.type("#file", str(Path("a.txt").absolute()))
        wait_until(lambda: "a.txt: this is not a picture" in page.text("#problem"))
