"""One person on two devices, in Chromium, against a real server. Each test takes rows that no other has."""

import json
import random
from dataclasses import dataclass, field

import pytest
from annotators import Team
from playwright.sync_api import expect
from served import Server, answer, eventually, put_in_store

from rayal.campaign.log.store import Store
from rayal.formats.text.pipe import to_pipe
from rayal.formats.tools.page.items import from_gap_marks

TALL = {"viewport": {"width": 1280, "height": 1600}}


class Device:
    """A browser whose requests get through only while it syncs, so that a test decides what it knows."""

    def __init__(self, context, link):
        self.tab = context.new_page()
        self.is_online = True
        self.tab.route("**/api/*", lambda route: route.continue_() if self.is_online else route.abort())
        self.tab.goto(link)
        self.sync()

    def sync(self, reload=False):
        self.is_online = True
        if reload:
            self.tab.reload()
        self.tab.wait_for_selector("#count:not(:empty)", state="attached")
        if self.tab.is_visible("#home"):
            self.tab.click("#to-disputes")
        self.tab.evaluate("""async () => {
          const count = () => performance.getEntriesByType("resource").filter(one => one.name.endsWith("items")).length;
          performance.clearResourceTimings();
          while (count() < 2) {
            dispatchEvent(new Event("focus"));
            await new Promise(resolve => setTimeout(resolve, 20));
          }
        }""")
        expect(self.tab.locator("#saving")).to_have_attribute("data-unsaved", "0")
        self.is_online = False

    def open(self, item):
        for _ in range(100):
            if self.tab.is_visible("#row") and self.tab.get_attribute("#row", "data-id") == item["id"]:
                return self
            self.press("b" if self.tab.is_enabled("#back") and self._is_past(item) else "n")
        raise AssertionError("the page does not have the row")

    def _is_past(self, item):
        return not self.tab.is_visible("#row") or self.tab.get_attribute("#row", "data-id") > item["id"]

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)

    def comment(self, text):
        self.tab.fill("#comment", text)
        self.press("Enter")

    def shown(self, item):
        """The open row's pipe text and comment."""
        breaks = self.tab.eval_on_selector_all("#row [aria-checked=true]", "all => all.map(gap => +gap.dataset.gap)")
        marks = "".join("01"[at in breaks] for at in range(len(item["allowed"])))
        return to_pipe(from_gap_marks(item["text"], marks)), self.tab.input_value("#comment")

    def accept(self, item, *keys):
        self.open(item).press(*keys)
        shown = self.shown(item)
        self.press("Enter")
        return shown

    def state(self, item):
        return self.open(item).tab.get_attribute("#state", "data-state")


@dataclass
class World:
    team: Team
    server: Server
    unused: list

    def stored(self, item, person="a"):
        [saved] = [row.get("saved") for row in self.server.items(person) if row["id"] == item["id"]]
        return saved and (saved["segmented"], saved["comment"])

    def dispute(self):
        item = self.unused.pop(0)
        for person, cut in (("a", suggested(item)), ("b", suggested(item).replace("|", "", 1))):
            self.server.save(person, [answer(item, cut)])
        self.team.campaign.ingest()
        return eventually(lambda: next((row for row in self.server.items("lead") if item["id"] in row["id"]), None))


def suggested(item):
    return to_pipe(from_gap_marks(item["text"], item["suggestion"]))


@pytest.fixture(scope="module")
def world(data, gold, tmp_path_factory):
    folder = tmp_path_factory.mktemp("devices")
    team = Team(folder / "campaign", data, gold, folder, {"team": ["a", "b"], "n": 40, "overlap": 1, "checks": 0})
    team.rows()
    server = Server(team.location)
    yield World(team, server, [item for item in server.items("a") if "1" in item["suggestion"]])
    server.stop(kill=True)
    assert team.campaign.ingest()["rejected"] == team.campaign.status()["rejected"] == 0


@pytest.fixture
def devices(world, device):
    return lambda person="a": [Device(device(**TALL), world.server.links[person]) for _ in range(2)]


def test_a_row_that_was_only_open_shows_the_other_devices_answer(world, devices):
    item = world.unused.pop(0)
    phone, laptop = devices()
    phone.open(item)
    finished = laptop.accept(item, "Space")
    laptop.sync()
    phone.sync()
    assert (phone.state(item), phone.shown(item)) == ("accepted", finished)


@pytest.mark.parametrize("is_accepted", [True, False])
def test_both_cuts_outlast_a_reload_and_the_person_chooses(world, devices, is_accepted):
    item = world.unused.pop(0)
    phone, laptop = devices()
    phone.open(item).press("End", "Space")
    other = phone.shown(item)
    if is_accepted:
        phone.press("Enter")
    finished = laptop.accept(item, "Space")
    laptop.sync()
    phone.sync()
    phone.sync(reload=True)
    assert (phone.state(item), phone.shown(item), world.stored(item)) == ("contested", finished, finished)
    phone.press("2", "Enter")
    phone.sync()
    assert world.stored(item) == other


def test_an_equal_cut_leaves_the_other_devices_comment(world, devices):
    item = world.unused.pop(0)
    phone, laptop = devices()
    laptop.open(item).comment("a name")
    finished = laptop.accept(item)
    phone.accept(item)
    laptop.sync()
    phone.sync()
    assert (phone.state(item), world.stored(item)) == ("accepted", finished)


def test_a_stale_device_does_not_overwrite_a_ruling(world, devices):
    dispute = world.dispute()
    phone, laptop = devices("lead")
    ruling = laptop.accept(dispute, "1")
    phone.accept(dispute, "2")
    laptop.sync()
    phone.sync()
    assert (phone.state(dispute), world.team.labels()[dispute["text"]]) == ("contested", ruling[0])


def test_a_dispute_is_ruled_neither_by_enter_nor_by_skip(world, device):
    dispute = world.dispute()
    lead = Device(device(), world.server.links["lead"]).open(dispute)
    expect(lead.tab.locator(".answer").last).to_be_in_viewport()
    lead.press("Enter", "Enter", "Enter", "s")
    lead.sync()
    assert (lead.state(dispute), world.stored(dispute, "lead")) == ("open", None)


def test_skip_leaves_a_ruling_standing_and_does_not_say_skipped(world, device):
    dispute = world.dispute()
    lead = Device(device(**TALL), world.server.links["lead"])
    ruling = lead.accept(dispute, "2")
    lead.open(dispute).press("s")
    lead.sync()
    assert (lead.state(dispute), world.stored(dispute, "lead")) == ("accepted", ruling)


def test_a_ruling_that_is_undone_is_open_again_on_the_page(world, device):
    dispute = world.dispute()
    lead = Device(device(**TALL), world.server.links["lead"])
    lead.accept(dispute, "2")
    lead.sync()
    assert world.team.campaign.undo()["undone"].startswith("1 ruling")
    eventually(lambda: not world.stored(dispute, "lead"))
    lead.sync(reload=True)
    assert (lead.state(dispute), world.stored(dispute, "lead")) == ("open", None)


def test_the_counters_agree_while_answers_are_not_yet_committed(world, device):
    laptop = Device(device(**TALL), world.server.links["a"])
    laptop.accept(world.unused.pop(0))
    laptop.sync()
    assert laptop.tab.inner_text("#count").split()[0] == laptop.tab.inner_text("#totals").split()[0]


def test_what_release_0_3_0_left_in_the_browser_is_sent_and_resumed(world, device):
    answered = world.unused.pop(0)
    begun = world.unused.pop(0)
    phone = Device(device(**TALL), world.server.links["a"])
    space = json.dumps([Store.open(str(world.team.location)).key, "a", False], separators=(",", ":"))
    unsent = answer(answered, suggested(answered), annotator="a", issue=answered["issue"], replaces=[])
    put_in_store(phone.tab, [space, "answer", answered["id"], unsent["answered_at"]], unsent)
    draft = {"id": begun["id"], "gaps": begun["suggestion"], "comment": "begun", "seconds": 3, "after": 0}
    put_in_store(phone.tab, [space, "draft", begun["id"]], draft)
    phone.sync(reload=True)
    assert (world.stored(answered), phone.open(begun).shown(begun)[1]) == ((suggested(answered), ""), "begun")


@pytest.mark.parametrize(("is_seen", "saving"), [(True, "All saved"), (False, "1 with two cuts to choose from")])
@pytest.mark.long
def test_a_change_that_arrives_after_the_next_batch_is_stored_or_offered(team, device, is_seen, saving):
    team = team(team=["a"], n=4, checks=0)
    team.rows()
    server = Server(team.location)
    try:
        items = server.items("a")
        phone = Device(device(**TALL), server.links["a"])
        server.save("a", [answer(items[0], suggested(items[0]))])
        if is_seen:
            phone.sync()
        changed, _ = phone.accept(items[0], "Space")
        server.save("a", [answer(item, suggested(item)) for item in items[1:]])
        eventually(lambda: server.open_items("a"), 120)
        phone.sync()
        assert phone.tab.inner_text("#saving") == saving
    finally:
        server.stop(kill=True)
    assert team.labels()[items[0]["text"]] == (changed if is_seen else suggested(items[0]))
    assert team.campaign.status()["rejected"] == 0


@dataclass
class RowModel:
    """What should be stored for a row. An answer counts only if its device had seen the stored one."""

    history: list = field(default_factory=list)
    seen: dict = field(default_factory=dict)
    unsent: dict = field(default_factory=dict)

    @property
    def stored(self):
        return self.history[-1] if self.history else None

    def accept(self, device, value):
        self.unsent[device] = value, self.seen.get(device, 0)

    def sync(self, device):
        if device in self.unsent:
            (cut, comment), seen = self.unsent[device]
            if seen == len(self.history):
                self.history.append((cut, comment))
            if cut == self.stored[0] and comment in ("", self.stored[1]):
                del self.unsent[device]
        self.seen[device] = len(self.history)


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 11))])
def test_random_actions_on_two_devices_store_what_the_model_says(world, devices, seed):
    chance = random.Random(seed)
    pair = devices()
    rows = [(world.unused.pop(0), RowModel()) for _ in range(2)]
    for step in range(40):
        device = chance.choice(pair)
        item, model = chance.choice(rows)
        action = chance.choice(["accept", "change", "change", "comment", "skip", "sync", "sync", "reload"])
        if action in ("sync", "reload"):
            device.sync(reload=action == "reload")
            for item, model in rows:
                model.sync(device)
                assert world.stored(item) == model.stored, step
                assert (device.state(item) == "contested") == (device in model.unsent), step
        elif action == "skip":
            _, comment = device.open(item).shown(item)
            device.press("s")
            model.accept(device, ("skip", comment))
        else:
            if action == "comment":
                device.open(item).comment(f"step {step}")
            keys = [chance.choice(["Home", "End"]), "Space"] if action == "change" else []
            model.accept(device, device.accept(item, *keys))
    labels = world.team.labels()
    for item, model in rows:
        assert labels.get(item["text"], "skip") == (model.stored or ["skip"])[0]
