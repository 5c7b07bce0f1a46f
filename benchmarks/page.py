"""How quickly the page opens and answers with 10,000 rows, beside 100. It needs `chromium` on the PATH."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from rayal.demo import synthetic
from rayal.formats.tools.page import markup
from rayal.formats.tools.page.items import PageData, Question, build_items

SIZES = (100, 10_000)
KEY_MS = """key => {
  const started = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  document.body.offsetHeight;
  return performance.now() - started;
}"""
"""Times a key's handler and the layout that follows it."""

ACCEPT_MANY = """async rows => {
  for (let row = 0; row < rows; row++) {
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
    if (row % 50 === 0) await new Promise(resolve => setTimeout(resolve));
  }
}"""


def seconds_to_open(tab: Page, file: Path) -> float:
    started = time.monotonic()
    tab.goto(file.as_uri())
    tab.wait_for_selector(".gap")
    return time.monotonic() - started


def measure(browser: Browser, file: Path, rows: int) -> dict[str, float]:
    tab = browser.new_context(viewport={"width": 1280, "height": 1200}).new_page()
    figures = {"open, s": seconds_to_open(tab, file)}
    tab.evaluate(ACCEPT_MANY, rows - 50)
    tab.wait_for_timeout(3000)
    figures["reopen with all but 50 done, s"] = seconds_to_open(tab, file)
    tab.wait_for_timeout(3000)
    for name, key in (("toggle", " "), ("accept", "Enter")):
        figures[f"{name}, median ms"] = statistics.median(tab.evaluate(KEY_MS, key) for _ in range(40))
    assert tab.inner_text("#count") == f"{rows - 10:,} of {rows:,} done"
    tab.context.close()
    return figures


def main() -> None:
    sentences = {sentence.text: sentence for _, sentence in synthetic.corpus(pool_size=15_000).pool}
    items = build_items(Question(text, sentence) for text, sentence in sentences.items() if len(text) < 200)
    results = []
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for rows in SIZES:
            data = PageData(version=1, key=str(rows), person=None, lead=False, guideline=None, items=items[:rows])
            file = Path(scratch) / f"{rows}.html"
            file.write_text(markup.render(data), "utf-8")
            results.append({"file, MB": file.stat().st_size / 1e6} | measure(browser, file, rows))
    few, many = results
    for name in few:
        print(f"{name}: {few[name]:.2f} with 100 rows, {many[name]:.2f} with 10,000 ({many[name] / few[name]:.1f}x)")


if __name__ == "__main__":
    main()
