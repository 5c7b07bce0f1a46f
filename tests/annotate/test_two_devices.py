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
        self.tab, self.is_online = context.new_page(), True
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
    team = Team(folder / "campaign", data, gold, folder, {"team": ["a", "b"], "n": 20, "overlap": 1, "checks": 0})
    team.rows()
    server = Server(team.location)
    yield World(team, server, [item for item in server.items("a") if "1" in item["suggestion"]])
    server.stop(kill=True)
    assert team.campaign.ingest()["rejected"] == team.campaign.status()["rejected"] == 0


@pytest.fixture
def devices(world, device):
    return lambda person="a": [Device(device(**TALL), world.server.links[person]) for _ in range(2)]


def test_a_row_that_was_only_open_shows_the_other_devices_answer(world, devices):
    item, (phone, laptop) = world.unused.pop(0), devices()
    phone.open(item)
    finished = laptop.accept(item, "Space")
    laptop.sync()
    phone.sync()
    assert (phone.state(item), phone.shown(item)) == ("accepted", finished)


@pytest.mark.parametrize("is_accepted", [True, False])
def test_both_cuts_outlast_a_reload_and_the_person_chooses(world, devices, is_accepted):
    item, (phone, laptop) = world.unused.pop(0), devices()
    phone.open(item).press("End", "Space")
    other = phone.shown(item)
    phone.press(*["Enter"] * is_accepted)
    finished = laptop.accept(item, "Space")
    laptop.sync()
    phone.sync()
    phone.sync(reload=True)
    assert (phone.state(item), phone.shown(item), world.stored(item)) == ("contested", finished, finished)
    phone.press("2", "Enter")
    phone.sync()
    assert world.stored(item) == other


def test_an_equal_cut_leaves_the_other_devices_comment(world, devices):
    item, (phone, laptop) = world.unused.pop(0), devices()
    laptop.open(item).comment("a name")
    finished = laptop.accept(item)
    phone.accept(item)
    laptop.sync()
    phone.sync()
    assert (phone.state(item), world.stored(item)) == ("accepted", finished)


def test_a_stale_device_does_not_overwrite_a_ruling(world, devices):
    dispute, (phone, laptop) = world.dispute(), devices("lead")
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


def test_what_release_0_3_0_left_in_the_browser_is_sent_and_resumed(world, device):
    answered, begun = world.unused.pop(0), world.unused.pop(0)
    phone = Device(device(**TALL), world.server.links["a"])
    space = json.dumps([Store.open(str(world.team.location)).key, "a", False], separators=(",", ":"))
    unsent = answer(answered, suggested(answered), annotator="a", issue=answered["issue"], replaces=[])
    put_in_store(phone.tab, [space, "answer", answered["id"], unsent["answered_at"]], unsent)
    draft = {"id": begun["id"], "gaps": begun["suggestion"], "comment": "begun", "seconds": 3, "after": 0}
    put_in_store(phone.tab, [space, "draft", begun["id"]], draft)
    phone.sync(reload=True)
    assert (world.stored(answered), phone.open(begun).shown(begun)[1]) == ((suggested(answered), ""), "begun")


@dataclass
class RowModel:
    """What should be stored for a row. An answer counts only if its device had seen the stored one."""

    history: list = field(default_factory=list)
    seen: dict = field(default_factory=dict)
    held: dict = field(default_factory=dict)

    @property
    def stored(self):
        return self.history[-1] if self.history else None

    def accept(self, device, value):
        self.held[device] = value, self.seen.get(device, 0)

    def sync(self, device):
        if device in self.held:
            (cut, comment), seen = self.held[device]
            if seen == len(self.history):
                self.history.append((cut, comment))
            if cut == self.stored[0] and comment in ("", self.stored[1]):
                del self.held[device]
        self.seen[device] = len(self.history)


def test_random_actions_on_two_devices_store_what_the_model_says(world, devices):
    chance, pair = random.Random(1), devices()
    rows = [(world.unused.pop(0), RowModel()) for _ in range(2)]
    for step in range(40):
        device, (item, model) = chance.choice(pair), chance.choice(rows)
        action = chance.choice(["accept", "change", "change", "comment", "skip", "sync", "sync", "reload"])
        if action in ("sync", "reload"):
            device.sync(reload=action == "reload")
            for item, model in rows:
                model.sync(device)
                assert world.stored(item) == model.stored, step
                assert (device.state(item) == "contested") == (device in model.held), step
        elif action == "skip":
            _, comment = device.open(item).shown(item)
            device.press("s")
            model.accept(device, ("skip", comment))
        else:
            if action == "comment":
                device.open(item).comment(f"step {step}")
            keys = [chance.choice(["Home", "End"]), "Space"] * (action == "change")
            model.accept(device, device.accept(item, *keys))
    labels = world.team.labels()
    for item, model in rows:
        assert labels.get(item["text"], "skip") == (model.stored or ["skip"])[0]
