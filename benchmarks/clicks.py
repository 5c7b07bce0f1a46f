"""Counts a careful simulated annotator's actions on the page, in a default campaign on BEST's seed text.

An action is a click on a wrong gap, or an Accept. It needs `chromium` on the PATH, and RAYAL_CORPORA.
"""

import lzma
import os
import shutil
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

import rayal
from rayal.formats.text.pipe import from_pipe
from rayal.formats.tools.page import markup
from rayal.formats.tools.page.items import Item, PageData, Question, build_items, gap_marks
from rayal.text.sentence import Sentence

BEST = Path(os.environ["RAYAL_CORPORA"]) / "best"
SEEDS = range(5)
ROUNDS = 3
NAME = "กาญจนบุรี"
ROWS_WITH_NAME = 8

CORRECT_ROW = """wanted => {
  const isWrong = gap => (gap.ariaChecked === "true") !== (wanted[gap.dataset.gap] === "1");
  const gaps = [...document.querySelectorAll("#board .gap")];
  const wrong = gaps.filter(isWrong);
  const wrongUnaided = gaps.filter(gap => isWrong(gap) !== gap.classList.contains("own"));
  for (const gap of wrong) gap.click();
  document.getElementById("accept").click();
  return [wrong, wrongUnaided].map(list => list.map(gap => Number(gap.dataset.gap)));
}"""
"""Corrects and accepts the open row. It gives the gaps that were wrong, with the page's blue marks and without."""


class Actions(NamedTuple):
    """The actions that a page took, and those that it would have taken without its blue marks."""

    rows: int
    taken: int
    unaided: int


def play(browser: Browser, items: list[Item], gold: Mapping[str, Sentence], only: str | None = None) -> Actions:
    """Answer a page of these items. With `only`, count just the clicks in and around that string."""
    data = PageData(version=1, key="clicks", person="a", lead=False, guideline=None, items=items)
    context = browser.new_context(viewport={"width": 1280, "height": 3000})
    tab = context.new_page()
    with tempfile.NamedTemporaryFile(suffix=".html") as page:
        Path(page.name).write_text(markup.render(data), "utf-8")
        tab.goto(Path(page.name).as_uri())
    taken = unaided = len(items)
    for item in items:
        tab.wait_for_selector(f'#row[data-id="{item["id"]}"]')
        start = item["text"].index(only) if only else 0
        counted = range(start - 1, start + len(only or item["text"]))
        wrong, wrong_unaided = tab.evaluate(CORRECT_ROW, gap_marks(gold[item["text"]]))
        taken += sum(gap in counted for gap in wrong)
        unaided += sum(gap in counted for gap in wrong_unaided)
    context.close()
    return Actions(len(items), taken, unaided)


def rows_with_name() -> dict[str, Sentence]:
    with lzma.open(BEST / "pool-news.txt.xz", "rt", encoding="utf-8") as lines:
        labels = (from_pipe(line.rstrip("\n")) for line in lines if f"|{NAME}|" in line)
        return {label.text: label for label, _ in zip(labels, range(ROWS_WITH_NAME), strict=False)}


def play_campaign(browser: Browser, gold: Mapping[str, Sentence], seed: int, folder: Path) -> dict[str, Actions]:
    rayal.Campaign.init(folder / "campaign", pool=list(gold), seed=seed, teach=False, replicas=1)
    campaign = rayal.Campaign(folder / "campaign")
    results = {}
    for number in range(ROUNDS + 1):
        batch = campaign.round(compute=rayal.Compute(inline=True))["batch"]
        data = markup.data_of(Path(str(batch)).read_text("utf-8"))
        assert data is not None
        results[f"round {number}" if number else "first batch"] = play(browser, data["items"], gold)
        campaign.ingest([gold[item["text"]] for item in data["items"]])
    segmenter = rayal.load(campaign.export(folder / "model.safetensors")["path"])
    named = rows_with_name()
    items = build_items(Question(text, Sentence.from_tokens(segmenter.segment(text))) for text in named)
    return results | {f"rows with {NAME}, at the name": play(browser, items, named, NAME)}


def summary(runs: Sequence[Actions]) -> str:
    rows, taken, unaided = (statistics.mean(column) for column in zip(*runs, strict=True))
    by_seed = ", ".join(str(run.taken) for run in runs)
    return f"{rows:.0f} rows took {taken:.0f} actions ({by_seed}), and {unaided:.0f} without the blue marks"


def main() -> None:
    labels = map(from_pipe, (BEST / "seed.txt").read_text("utf-8").splitlines())
    gold = {label.text: label for label in labels}
    campaigns = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as folder:
                campaigns.append(play_campaign(browser, gold, seed, Path(folder)))
    for name in campaigns[0]:
        print(f"{name}: {summary([campaign[name] for campaign in campaigns])}")


if __name__ == "__main__":
    main()
