"""The offline page, in Chromium."""

import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect
from served import put_in_store
from support import AWKWARD, ROOT, cli, jsonl

from rayal.formats.label_files import read_labels, read_records
from rayal.formats.labelled import answer_of
from rayal.formats.reader import ReadOptions
from rayal.formats.text.pipe import from_pipe
from rayal.formats.tools.page import batch, markup
from rayal.formats.tools.page.items import Question, build_items, from_gap_marks, gap_marks
from rayal.text.sentence import Sentence
from rayal.text.stretches import stretch_id

FAMILY = "👩🏽\u200d👩\u200d👧"
MARKED = f"น้ำ|ที่|ปี่|\u200b|{FAMILY}|🇹🇭|🇹🇭| |cafe\u0301|s"
PAUSE = 500
"""Two taps that are fewer milliseconds apart than this are a double tap."""
AXE = ROOT / "node_modules/axe-core/axe.min.js"


def items_of(*lines):
    return build_items(Question(sentence.text, sentence) for sentence in map(from_pipe, lines))


@pytest.fixture
def show(device, tmp_path):
    """Opens a page of these items, in this order."""

    def opened(items, screen="desktop", guideline=None, **options):
        data = {"version": 1, "key": "k", "person": None, "lead": False, "guideline": guideline, "items": items}
        (tmp_path / "page.html").write_text(markup.render(data), "utf-8")
        return visit(device(screen, **options), tmp_path / "page.html")

    return opened


def visit(context, path, name="a"):
    tab = context.new_page()
    tab.goto(Path(path).as_uri())
    tab.wait_for_selector("#row:visible, #message:visible")
    if name and tab.is_visible("#name"):
        tab.fill("#name", name)
        press(tab, "Enter")
        tab.wait_for_selector("#name", state="hidden")
    return tab


def gap(tab, at):
    return tab.locator(f'[data-gap="{at}"]')


def shown_gaps(tab):
    states = tab.eval_on_selector_all(".gap", "all => all.map(gap => [gap.dataset.gap, gap.ariaChecked])")
    return {int(at): {"false": 0, "true": 1, "mixed": 2}[state] for at, state in states}


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def saved_file(tab, folder):
    with tab.expect_download() as download:
        tab.click("#save")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path


def saved_rows(tab, folder):
    return [json.loads(line) for line in saved_file(tab, folder).read_text("utf-8").splitlines()]


def correct(tab, wanted, how):
    """Puts the open row right with one action for each wrong gap, and accepts it. Gives the number of actions."""
    shown = shown_gaps(tab)
    wrong = [at for at, state in shown.items() if state != wanted.gaps[at]]
    if how == "keys":
        for at in shown:
            keys = ["Space", "ArrowRight"] if at in wrong else ["ArrowRight"]
            press(tab, *keys)
        press(tab, "Enter")
    else:
        tab.wait_for_timeout(0 if wrong else PAUSE)
        for target in [*(gap(tab, at) for at in wrong), tab.locator("#accept")]:
            (target.tap if how == "touch" else target.click)()
    return len(wrong)


@pytest.mark.parametrize(("how", "screen"), [("mouse", "desktop"), ("touch", "phone"), ("keys", "desktop")])
def test_corrected_rows_come_out_of_export_exactly(team, device, tmp_path, how, screen):
    gold = {s.text: s for s in map(from_pipe, [MARKED, "a\\|b|\\\\|\\<NE>|ตาก|ลม", "เด็ก|ไป|โรงเรียน|😀|แล้ว"])}
    pq.write_table(pa.table({"text": list(gold)}), tmp_path / "pool.parquet")
    campaign = team(pool=tmp_path / "pool.parquet", n=3, batch_format="html", guards=False)
    batch = campaign.round()["batch"]
    items = markup.data_of(Path(batch).read_text("utf-8"))["items"]
    tab = visit(device(screen), batch)
    actions = [correct(tab, gold[item["text"]], how) for item in items]
    answers = saved_file(tab, tmp_path)
    campaign.campaign.ingest(answers)
    assert not campaign.campaign.ingest(saved_file(tab, tmp_path))["accepted"]
    assert campaign.labels() == {text: "|".join(sentence.tokens) for text, sentence in gold.items()}
    assert [row["corrections"] for row in saved_rows(tab, tmp_path)] == actions
    assert sum(actions) > 3


def awkward_items():
    chance = random.Random(0)
    texts = ["ok", " OK ", "skip", "SKIP", "skip <b", "โอเค", "ข้าม", "a?b", " ", "\x85", "a", "\\", "|"]
    texts += ["".join(chance.choices(AWKWARD, k=chance.randint(2, 9))) for _ in range(25)]
    items = build_items(Question(text) for text in dict.fromkeys(texts))
    for number, item in enumerate(items):
        marks = "0" if number < 13 else chance.choice(["01", "01?"])
        item["suggestion"] = "".join(chance.choice(marks) if may == "1" else "0" for may in item["allowed"])
    return items


def test_any_text_reads_back_exactly_and_again_after_a_new_visit(show, tmp_path):
    items = awkward_items()
    wanted = [from_gap_marks(item["text"], item["suggestion"]) for item in items]
    tab = show(items)
    press(tab, *["Enter"] * len(items))
    [(_, records)] = read_records([str(saved_file(tab, tmp_path))], ReadOptions())
    assert [answer_of(record) for record in records] == wanted

    saved = {row["id"]: row for row in saved_rows(tab, tmp_path)}
    tab = show([item | {"suggestion": None, "saved": saved[item["id"]]} for item in items])
    press(tab, "b")
    for sentence in reversed(wanted):
        assert all(state == sentence.gaps[at] for at, state in shown_gaps(tab).items())
        press(tab, "b")


def test_a_skip_is_a_skip_whatever_the_text(show, tmp_path):
    tab = show(items_of("skip", "SKIP", "sk ip", "skipped", "กิน|ข้าว"))
    press(tab, *"sssss")
    [(_, records)] = read_records([str(saved_file(tab, tmp_path))], ReadOptions())
    assert [record.mark for record in records] == ["skip"] * 5


def test_no_break_can_fall_inside_a_cluster_or_an_emoji(show, tmp_path):
    text = f"น้ำที่{FAMILY}🇹🇭e\u0301ស្រ"
    tab = show(build_items([Question(text, Sentence(text, b"\1" * (len(text) - 1)))]))
    clusters = ["น้ำ", "ที่", FAMILY, "🇹🇭", "e\u0301", "ស្រ"]
    assert tab.locator(".glyph").all_text_contents() == clusters
    press(tab, "Enter")
    assert saved_rows(tab, tmp_path)[0]["segmented"] == "|".join(clusters)


def test_spaces_and_zero_width_characters_can_be_seen(show):
    tab = show(items_of("ก| |\u200b|\u202e|\n|ข"))
    assert tab.locator(".glyph .invisible").all_text_contents() == ["ZWSP", "202E", "↵"]
    expect(tab.locator(".glyph .space")).to_be_visible()


def test_only_accepted_and_skipped_rows_are_saved(show, tmp_path):
    tab = show(items_of("กา|แฟ", "ชา|นม", "ตา|กลม", "มา|นี"))
    press(tab, "Space", "n", "Enter", "s", "Space")
    assert [(row["text"], row["segmented"]) for row in saved_rows(tab, tmp_path)] == [
        ("ชานม", "ชา|นม"),
        ("ตากลม", "skip"),
    ]


def test_a_held_key_or_a_double_click_answers_one_row(show):
    tab = show(items_of("กา|แฟ", "ชา|นม", "ตา|กลม", "มา|นี"))
    for _ in range(3):
        tab.keyboard.down("Enter")
    tab.keyboard.up("Enter")
    tab.dblclick("#accept")
    expect(tab.locator("#count")).to_have_text("2 of 4 done")


@pytest.mark.parametrize("how", ["key", "right click", "hold", "button"])
def test_an_unsure_gap_stays_unknown(show, tmp_path, how):
    tab = show(items_of("ตา|กลม"), "phone" if how in ("hold", "button") else "desktop")
    if how == "key":
        press(tab, "Shift+ArrowRight", "u")
    elif how == "right click":
        gap(tab, 1).click(button="right")
    elif how == "button":
        gap(tab, 1).tap()
        tab.tap("#unsure")
    else:
        box = gap(tab, 1).bounding_box()
        touch = tab.context.new_cdp_session(tab)
        finger = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
        expect(gap(tab, 1)).to_have_attribute("aria-checked", "mixed")
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    tab.click("#accept")
    assert read_labels([str(saved_file(tab, tmp_path))], ReadOptions()) == [from_gap_marks("ตากลม", "0?00")]


def test_only_a_stretch_is_asked_and_labelled(device, tmp_path):
    row = {"text": "ฉันนั่งตากลมอยู่", "suggestion": "ตา|กลม", "stretch_start": 7, "stretch_end": 12}
    (tmp_path / "b.html").write_bytes(batch.FORMAT.write_batch(pa.Table.from_pylist([row])))
    tab = visit(device(), tmp_path / "b.html")
    assert "".join(tab.locator(".context").all_text_contents()) == "ฉันนั่งอยู่"
    assert shown_gaps(tab) == {7: 0, 8: 1, 9: 0, 10: 0}
    correct(tab, from_pipe("ฉัน|นั่ง|ตาก|ลม|อยู่"), "mouse")
    [labels] = read_labels([str(saved_file(tab, tmp_path))], ReadOptions())
    assert gap_marks(labels) == "???????0010????"


def test_a_stretch_that_its_id_names_is_shown_with_some_context_and_its_edge_can_cut_a_word(device, tmp_path):
    text = "ฉันนั่งตากลมอยู่ที่ริมทะเลทั้งวันเลย"
    row = {"id": stretch_id(text, (9, 12)), "text": text, "suggestion": "กลม", "stretch_start": 9, "stretch_end": 12}
    (tmp_path / "b.html").write_bytes(batch.FORMAT.write_batch(pa.Table.from_pylist([row])))
    tab = visit(device(), tmp_path / "b.html")
    assert "".join(tab.locator(".context").all_text_contents()) == "ฉันนั่งตาอยู่ที่ริมทะเลทั้…"
    assert shown_gaps(tab) == {8: 1, 9: 0, 10: 0, 11: 1}
    correct(tab, from_pipe("ฉัน|นั่ง|ตาก|ลม|อยู่"), "mouse")
    [labels] = read_labels([str(saved_file(tab, tmp_path))], ReadOptions())
    assert gap_marks(labels).rstrip("?") == "????????0101"


def test_a_press_on_a_letter_takes_the_nearer_gap_and_moves_no_target(show):
    tab = show(items_of("กขค"))
    before = gap(tab, 1).bounding_box()
    letter = tab.locator(".cell").nth(1).bounding_box()
    tab.mouse.click(letter["x"] + letter["width"] * 0.45, letter["y"] + 40)
    assert (shown_gaps(tab), gap(tab, 1).bounding_box()) == ({0: 1, 1: 0}, before)


def test_undo_takes_back_changes_and_then_returns_to_the_last_row(show, tmp_path):
    tab = show(items_of("ตา|กลม", "ชา|นม"))
    press(tab, "Enter", "Space", "End", "Space", "z", "Control+z")
    assert shown_gaps(tab) == {0: 0, 1: 1, 2: 0}
    [first] = saved_rows(tab, tmp_path)
    press(tab, "z", "End", "Space")
    expect(tab.locator("#state")).to_have_attribute("data-state", "edited")
    press(tab, "Enter")
    [second] = saved_rows(tab, tmp_path)
    assert (second["segmented"], second["answered_at"] > first["answered_at"]) == ("ตา|กล|ม", True)


def test_the_keys_work_under_a_thai_layout(show):
    tab = show(items_of("ตา|กลม"))
    tab.dispatch_event("body", "keydown", {"key": "ห", "code": "KeyS"})
    expect(tab.locator("#count")).to_have_text("1 of 1 done")


def test_markup_and_formulas_stay_text_and_nothing_is_requested(device, tmp_path):
    hostile = '=1+1</script><!--<img src="pixel.png" onerror="document.title=1">$style'
    items = [build_items([Question(hostile)])[0] | {"answers": [{"name": hostile, "gaps": None, "comment": hostile}]}]
    data = {"version": 1, "key": hostile, "person": hostile, "lead": True, "guideline": hostile, "items": items}
    (tmp_path / "b.html").write_text(markup.render(data), "utf-8")
    context = device()
    requested = []
    context.on("request", lambda request: requested.append(request.url))
    tab = visit(context, tmp_path / "b.html")
    assert tab.locator("img").count() == 0
    assert [tab.text_content(selector) for selector in ("#person", "#guideline-text", ".answer q")] == [hostile] * 3
    press(tab, "c")
    tab.keyboard.insert_text(hostile)
    press(tab, "Enter", "Enter")
    [row] = saved_rows(tab, tmp_path)
    assert (row["text"], row["comment"], from_pipe(row["segmented"]).text) == (hostile,) * 3
    assert requested == [(tmp_path / "b.html").as_uri()]
    policy = tab.get_attribute("meta[http-equiv]", "content")
    assert "default-src 'none'" in policy
    assert "connect-src" not in policy


def test_a_closed_tab_resumes_at_the_next_row_with_its_changes(show, tmp_path):
    tab = show(items_of("กา|แฟ", "ชา|นม", "ตา|กลม"))
    press(tab, "Enter", "Space")
    tab.close()
    tab = visit(tab.context, tmp_path / "page.html")
    assert (tab.input_value("#number"), shown_gaps(tab)) == ("2", {0: 1, 1: 1, 2: 0})
    assert [row["segmented"] for row in saved_rows(tab, tmp_path)] == ["กา|แฟ"]


def test_two_tabs_lose_nothing_and_double_nothing(show, tmp_path):
    first_tab = show(items_of("กา|แฟ", "ชา|นม", "ตา|กลม"))
    other = visit(first_tab.context, tmp_path / "page.html")
    press(first_tab, "Enter")
    expect(other.locator("#count")).to_have_text("1 of 3 done")
    press(other, "Space", "Enter", "Enter")
    expect(first_tab.locator("#count")).to_have_text("2 of 3 done")
    other.close()
    press(first_tab, "n", "Enter")
    assert [row["segmented"] for row in saved_rows(first_tab, tmp_path)] == ["ก|า|แฟ", "ชา|นม", "ตา|กลม"]


def test_without_storage_the_page_warns_and_still_saves(show, tmp_path):
    context = show(items_of("กา|แฟ")).context
    context.add_init_script("delete window.indexedDB")
    tab = visit(context, tmp_path / "page.html")
    press(tab, "Enter")
    expect(tab.locator("#warning")).to_contain_text("Press Save")
    assert len(saved_rows(tab, tmp_path)) == 1


def test_time_is_summed_over_visits_without_hidden_or_idle_time(show, tmp_path):
    context = show(items_of("กา|แฟ")).context
    context.add_init_script("window.now = 0; performance.now = () => window.now")

    def wait(seconds, then_hidden=None):
        tab.evaluate("seconds => window.now += 1000 * seconds", seconds)
        if then_hidden is not None:
            tab.evaluate("value => Object.defineProperty(document, 'hidden', {value, configurable: true})", then_hidden)
            tab.evaluate("document.dispatchEvent(new Event('visibilitychange', {bubbles: true}))")

    context.pages[0].goto("about:blank")
    tab = visit(context, tmp_path / "page.html")
    wait(4, then_hidden=True)
    wait(20, then_hidden=False)
    wait(600)
    press(tab, "Space")
    tab.close()
    tab = visit(context, tmp_path / "page.html")
    wait(2)
    press(tab, "Enter")
    assert saved_rows(tab, tmp_path)[0]["seconds"] == pytest.approx(4 + 30 + 2, abs=1.5)


def test_a_hint_comes_only_from_accepted_rows_of_other_texts(show):
    items = items_of("ตาก|ลม|ดี", "ตาก|ลม|มา", "ไป|ตา|กลม", "ตาก|ลม|นะ", "มา|ตา|กลม")
    tab = show([*items, items[3] | {"id": "again", "suggestion": "010010"}])
    press(tab, "n", "s")
    assert tab.locator(".hint").count() == 0
    press(tab, "n", "Enter")
    expect(tab.locator(".hint .cut")).to_have_text("ตาก|ลม")
    press(tab, "1")
    assert shown_gaps(tab) == dict(enumerate(from_pipe("มา|ตาก|ลม").gaps))
    press(tab, "n")
    assert (tab.input_value("#number"), tab.locator(".hint").count()) == ("6", 0)


def test_a_person_picks_their_name_in_a_whole_teams_file(show, tmp_path):
    first, second = items_of("กา|แฟ", "ชา|นม")
    tab = show([first | {"annotator": "a"}, second | {"annotator": "a"}, second | {"annotator": "b"}])
    tab.get_by_role("button", name="b", exact=True).click()
    expect(tab.locator("#count")).to_have_text("0 of 1 done")
    press(tab, "Enter")
    assert [(row["text"], row["annotator"]) for row in saved_rows(tab, tmp_path)] == [("ชานม", "b")]
    tab.click("#person")
    tab.get_by_role("button", name="a", exact=True).click()
    expect(tab.locator("#count")).to_have_text("0 of 2 done")


def test_a_dispute_is_settled_only_by_the_leads_choice(team, device, tmp_path):
    campaign = team()
    row = campaign.rows()[0]
    gold = campaign.gold[row["text"]]
    campaign.deliver([row | {"segmented": gold.replace("|", "", 1), "annotator": "a"}])
    campaign.deliver([row | {"segmented": gold, "annotator": "b", "comment": "two words"}])
    cli("disputes", campaign.location, "--out", tmp_path / "disputes.html")
    tab = visit(device(), tmp_path / "disputes.html")
    assert tab.locator(".gap.disputed").get_attribute("data-gap") == str(gold.index("|") - 1)
    press(tab, "Enter", "Enter", "s")
    assert done(tab) == 0
    tab.locator(".answer", has_text="two words").click()
    press(tab, "Enter")
    campaign.campaign.ingest(saved_file(tab, tmp_path))
    assert campaign.labels() == {row["text"]: gold}
    assert cli("disputes", campaign.location, "--out", tmp_path / "left.csv", "--json").json["disputes"] == 0


def test_a_long_post_wraps_on_a_phone_and_is_read_to_its_end(show):
    tab = show(items_of("เด็ก|ไป|โรงเรียน|" * 12 + "a" * 60 + "เ" * 30), "phone")
    boxes = tab.eval_on_selector_all(".gap, button", "all => all.map(one => one.getBoundingClientRect().toJSON())")
    assert all(box["width"] >= 24 and box["height"] >= 44 and box["right"] <= 360 for box in boxes if box["width"])
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    while "Read on" in tab.inner_text("#accept"):
        tab.tap("#accept")
        assert tab.inner_text("#count") == "0 of 1 done"
        tab.wait_for_timeout(PAUSE)
    assert tab.evaluate("scrollY") > 500
    tab.tap("#accept")
    expect(tab.locator("#count")).to_have_text("1 of 1 done")


def test_a_stretch_in_a_long_post_is_in_view_and_accepted_at_once(show):
    tab = show(build_items([Question("มาดู" * 200, None, (400, 408))]), "phone")
    expect(gap(tab, 400)).to_be_in_viewport()
    tab.tap("#accept")
    expect(tab.locator("#count")).to_have_text("1 of 1 done")


def test_the_guideline_is_one_key_away_in_the_browsers_language(show):
    tab = show(items_of("กา|แฟ"), guideline="Names are one word.", locale="th-TH")
    press(tab, "g")
    expect(tab.get_by_role("dialog", name="แนวทาง")).to_contain_text("Names are one word.")
    press(tab, "s", "g")
    tab.click("#language")
    expect(tab.get_by_role("checkbox", name="Break between า and แ")).to_be_checked()


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm ci`")
@pytest.mark.parametrize(("screen", "scheme"), [("desktop", "light"), ("phone", "dark")])
def test_axe_finds_no_fault_of_contrast_or_labels(show, screen, scheme):
    items = items_of("ตาก|ลม", "ไป|ตา|กลม| |มา")
    items[1] |= {"stretch": [2, 8], "answers": [{"name": "a", "gaps": "01?010110", "comment": "hm"}]}
    tab = show(items, screen, color_scheme=scheme)
    tab.evaluate(AXE.read_text("utf-8"))
    for keys in (["Enter"], ["g"], ["g", "Enter"]):
        press(tab, *keys)
        violations = tab.evaluate("axe.run({rules: {'target-size': {enabled: true}}})")["violations"]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in violations] == []


def done(tab):
    return int(tab.inner_text("#count").split()[0])


@pytest.mark.parametrize("button", ["#accept", "#skip"])
def test_a_double_tap_answers_one_row(show, button):
    tab = show(items_of("กา|แฟ", "ชา|นม", "ตา|กลม"), "phone")
    box = tab.locator(button).bounding_box()
    for _ in range(2):
        tab.touchscreen.tap(box["x"] + 10, box["y"] + 10)
    assert done(tab) == 1


def test_a_short_row_whose_end_is_under_the_footer_is_read_on(show):
    tab = show(items_of("เด็ก|ไป|โรงเรียน|" * 4), "phone", viewport={"width": 320, "height": 480})
    press(tab, "Enter")
    assert done(tab) == 0


@pytest.mark.parametrize("keys", [[], ["u"], ["Shift+ArrowRight", "Space"]], ids=["as it is", "unsure", "one name"])
def test_a_row_with_no_suggestion_needs_a_break_or_a_comment(show, keys):
    tab = show(build_items([Question("สถาปัตยกรรมศาสตร์ ไทย")]))
    press(tab, *keys, "Enter", "Enter")
    expect(tab.locator("#notice")).to_contain_text("no breaks yet")
    press(tab, "c", "x", "Enter", "Enter")
    assert done(tab) == 1


def test_a_second_device_goes_on_from_the_saved_file(team, device, tmp_path):
    campaign = team(n=4, batch_format="html")
    batch = campaign.round()["batch"]
    first = visit(device(), batch)
    press(first, "Enter", "Enter")
    path = saved_file(first, tmp_path)
    campaign.campaign.ingest(path)
    assert path.name.startswith("answers-round-0001-a-")
    context = device()
    context.add_init_script("Date.now = () => 1000")
    second = visit(context, batch)
    second.set_input_files("#file", path)
    expect(second.locator("#number")).to_have_value("3")
    press(second, "b", "Space", "Enter")
    result = campaign.campaign.ingest(saved_file(second, tmp_path))
    assert (result["accepted"], result["unchanged"], result["rejected"]) == (1, 1, 0)


@pytest.fixture
def unassigned(team):
    """A campaign with no team, and the page of its batch."""
    campaign = team(n=4, batch_format="html")
    return campaign.campaign, campaign.round()["batch"]


def test_a_page_that_someone_has_begun_takes_no_second_person(unassigned, device):
    _, batch = unassigned
    first = visit(device(), batch, "Ann")
    press(first, "Enter")
    second = visit(first.context, batch, None)
    second.fill("#name", "b")
    press(second, "Enter")
    expect(second.locator("#taken")).to_contain_text("Ann has begun")
    second.get_by_role("button", name="Ann").click()
    expect(second.locator("#count")).to_have_text("1 of 4 done")


@pytest.mark.parametrize(("name", "rows", "message"), [("ann", 2, "that file: 2"), ("b", 0, "is Ann's")])
def test_a_file_opens_only_for_its_author(unassigned, device, tmp_path, name, rows, message):
    _, batch = unassigned
    first = visit(device(), batch, "Ann")
    press(first, "Enter", "Enter")
    second = visit(device(), batch, name)
    second.set_input_files("#file", saved_file(first, tmp_path))
    expect(second.locator("#loaded")).to_contain_text(message)
    assert (second.inner_text("#person"), done(second)) == (name, rows)


def test_a_file_that_comes_back_to_the_first_browser_loses_and_doubles_nothing(unassigned, device, tmp_path):
    campaign, batch = unassigned
    office = visit(device(), batch, "Ann")
    press(office, "Enter")
    home = visit(device(), batch, "ann")
    home.set_input_files("#file", saved_file(office, tmp_path))
    expect(home.locator("#number")).to_have_value("2")
    press(home, "Enter", "Enter")
    path = saved_file(home, tmp_path)
    campaign.ingest(path)
    office.set_input_files("#file", path)
    expect(office.locator("#number")).to_have_value("4")
    press(office, "Enter")
    campaign.ingest(saved_file(office, tmp_path))
    assert [person["rows"] for person in campaign.annotators()["annotators"].values()] == [4]


def test_a_file_that_cuts_a_row_otherwise_leaves_both_cuts_to_choose_from(show, tmp_path):
    first = show(items_of("กา|แฟ"))
    press(first, "Space", "Enter")
    second = show(items_of("กา|แฟ"))
    press(second, "Enter")
    second.set_input_files("#file", saved_file(first, tmp_path))
    expect(second.locator(".answer .cut")).to_have_text(["ก‿า|แฟ", "ก|า|แฟ"])
    press(second, "2", "Enter")
    assert [row["segmented"] for row in saved_rows(second, tmp_path)] == ["ก|า|แฟ"]


def test_the_copy_box_is_emptied_for_the_next_person(show, tmp_path):
    first, second = items_of("กา|แฟ", "ชา|นม")
    tab = show([first | {"annotator": "a"}, second | {"annotator": "b"}])
    tab.get_by_role("button", name="a", exact=True).click()
    tab.click("#accept")
    saved_file(tab, tmp_path)
    tab.click("#person")
    assert tab.input_value("#copy") == ""


def test_a_skipped_row_is_still_skipped_after_a_new_visit(show, tmp_path):
    tab = show(items_of("กา|แฟ", "ชา|นม"))
    press(tab, "Space", "s", "b", "n")
    tab = visit(tab.context, tmp_path / "page.html")
    press(tab, "b")
    expect(tab.locator("#state")).to_have_text("Skipped")


def test_a_change_that_is_not_in_the_file_is_never_called_saved(show, tmp_path):
    tab = show(items_of("กา|แฟ", "ชา|นม"))
    press(tab, "Enter")
    saved_file(tab, tmp_path)
    press(tab, "b", "Space")
    expect(tab.locator("#saving")).to_have_text("1 changed, not accepted yet")
    press(tab, "Enter")
    expect(tab.locator("#saving")).to_have_text("1 not in a file yet")


def test_the_answers_can_be_copied_where_no_file_comes(show):
    tab = show(items_of("กา|แฟ"), accept_downloads=False)
    press(tab, "Enter")
    tab.click("#save")
    tab.click("#copying summary")
    assert json.loads(tab.input_value("#copy"))["segmented"] == "กา|แฟ"


def test_a_lost_connection_to_the_store_is_reopened(show, tmp_path):
    context = show(items_of("กา|แฟ", "ชา|นม")).context
    context.add_init_script(
        "const all = IDBDatabase.prototype, begin = all.transaction;"
        "all.transaction = function (...given) { window.used = this; return begin.apply(this, given) }"
    )
    tab = visit(context, tmp_path / "page.html")
    tab.evaluate("used.close(); window.lost = used")
    press(tab, "Enter")
    tab.wait_for_function("() => used !== lost")
    assert done(visit(context, tmp_path / "page.html")) == 1


@pytest.mark.parametrize("keys", [("u", "u"), ("s", "z")])
def test_a_change_outlasts_unsure_twice_and_a_skip_that_is_undone(show, keys):
    tab = show(items_of("กา|แฟ", "ชา|นม"))
    press(tab, "Space", *keys)
    assert shown_gaps(tab) == {0: 1, 1: 1, 2: 0}


@pytest.mark.parametrize("name", ["สม|ชาย|ใจ|ดี", "สม|ชาย| |ใจ|ดี"])
def test_a_correction_comes_with_later_rows_marked_as_the_persons_own(show, name):
    tab = show(items_of(f"{name}|มา", f"พบ|{name}"))
    whole = name.replace("|", "")
    correct(tab, from_pipe(f"{whole}|มา"), "mouse")
    assert all(state == from_pipe(f"พบ|{whole}").gaps[at] for at, state in shown_gaps(tab).items())
    assert tab.locator(".gap.own").count() == name.count("|")


@pytest.mark.parametrize("later", ["พบกาญ|จน|บุรี", "พบ|กาญจน|บุรี |นะ", "พบกาญจนบุรีนะ"])
def test_a_corrected_name_is_set_apart_from_whatever_the_suggestion_joins_it_to(show, later):
    tab = show(items_of("ที่กาญ|จน|บุรี |มา", later))
    correct(tab, from_pipe("ที่|กาญจนบุรี| |มา"), "mouse")
    assert tab.get_attribute("#board", "aria-label").split(" / ")[:2] == ["พบ", "กาญจนบุรี"]


def test_a_row_with_no_suggestion_is_cut_by_the_words_accepted_so_far(show):
    tab = show(build_items(map(Question, ["เด็กไปโรงเรียน 1", "ครูไปโรงเรียนเก่า 2019"])))
    correct(tab, from_pipe("เด็ก|ไป|โรงเรียน| |1"), "mouse")
    assert tab.get_attribute("#board", "aria-label") == "ครู / ไป / โรงเรียน / เก่า /  / 2019"


def test_the_page_needs_nothing_that_safari_15_lacks(show, tmp_path):
    context = show(items_of("กา|แฟ", "ชา|นม")).context
    newer = "Array.prototype.at Array.prototype.toSorted String.prototype.toWellFormed window.BroadcastChannel"
    newer += " HTMLDialogElement.prototype.showModal IDBTransaction.prototype.commit AbortSignal.timeout"
    context.add_init_script("".join(f"delete {name};" for name in newer.split()))
    tab = visit(context, tmp_path / "page.html")
    press(tab, "g", "g", "ArrowDown", "d", "End", "c", "x", "Enter", "Enter")
    assert [row["comment"] for row in saved_rows(tab, tmp_path)] == ["x"]


def test_a_browser_that_cannot_run_the_page_says_so(show, device, tmp_path):
    show(items_of("กา|แฟ"))
    tab = device(java_script_enabled=False).new_page()
    tab.goto((tmp_path / "page.html").as_uri())
    assert "Safari 15" in tab.inner_text("body")


def test_an_audit_page_keeps_its_order_and_its_guideline(team, device, tmp_path):
    (tmp_path / "guide.txt").write_text("Names are one word.")
    campaign = team(guideline_file=str(tmp_path / "guide.txt")).campaign
    campaign.audit(tmp_path / "a.jsonl", n=3, word="รัฐ|บาล")
    campaign.audit(tmp_path / "a.html", n=3, word="รัฐ|บาล")
    tab = visit(device(), tmp_path / "a.html")
    assert tab.get_attribute("#row", "data-id") == jsonl(tmp_path / "a.jsonl")[0]["id"]
    assert ("seed" in tab.inner_text("#task"), tab.text_content("#guideline-text")) == (True, "Names are one word.")


def audit_page(campaign, context, path, n):
    campaign.audit(path, n=n, word="รัฐ|บาล", overwrite=True)
    return visit(context, path)


def test_an_abandoned_audit_page_puts_nothing_in_the_next_ones_file(team, device, tmp_path):
    campaign = team().campaign
    context = device()
    press(audit_page(campaign, context, tmp_path / "a.html", 3), "Enter", "Enter", "Enter")
    tab = audit_page(campaign, context, tmp_path / "b.html", 2)
    press(tab, "Enter")
    assert len(saved_rows(tab, tmp_path)) == 1


def test_rulings_that_were_undone_do_not_come_back(team, device, tmp_path):
    campaign = team().campaign
    context = device()
    tab = audit_page(campaign, context, tmp_path / "a.html", 2)
    press(tab, "Enter")
    campaign.revise(saved_file(tab, tmp_path))
    campaign.undo()
    assert done(audit_page(campaign, context, tmp_path / "a.html", 2)) == 0


def test_rulings_that_release_0_3_0_kept_for_a_campaign_can_be_saved(team, device, tmp_path):
    campaign = team().campaign
    tab = audit_page(campaign, device(), tmp_path / "a.html", 2)
    press(tab, "Enter")
    [ruling] = saved_rows(tab, tmp_path)
    key = markup.data_of((tmp_path / "a.html").read_text("utf-8"))["shared_key"]
    put_in_store(tab, [f'["{key}",null,true]', "answer", ruling["id"], 1], ruling | {"answered_at": 1})
    tab = audit_page(campaign, tab.context, tmp_path / "a.html", 3)
    with tab.expect_download() as download:
        tab.click("#save-earlier")
    assert ([row["answered_at"] for row in jsonl(download.value.path())], done(tab)) == ([1], 0)
