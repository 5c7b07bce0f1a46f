"""The served page's side of the exchange, against a scripted server."""

import pytest
from playwright.sync_api import expect

from rayal.formats.tools.page import markup
from rayal.formats.tools.page.items import Question, build_items

BASE = "http://localhost/team/"


class Scripted:
    """Answers the page's requests inside the browser. `status` is what the API says, or None when it is away."""

    def __init__(self, context):
        self.context = context
        self.status = 200
        self.saved = {}
        self.refuses = None
        self.stage = "running"
        self.items = build_items(map(Question, ["กาแฟ", "ชานม", "ตากลม"]))
        context.route("**/*", self.answer)

    def answer(self, route):
        request = route.request
        if request.url == BASE:
            return route.fulfill(body=markup.render(None), content_type="text/html")
        if self.status is None:
            return route.abort()
        if (status := self.status if request.headers["authorization"] == "Bearer secret" else 401) != 200:
            return route.fulfill(status=status)
        if request.url == BASE + "api/answers":
            answers = request.post_data_json["answers"]
            if any(answer["text"] == self.refuses for answer in answers):
                return route.fulfill(status=422, json={"detail": "a reason"})
            self.saved |= {answer["id"]: answer for answer in answers}
            return route.fulfill(json={"contested": [], "totals": None})
        items = [item | ({"saved": self.saved[item["id"]]} if item["id"] in self.saved else {}) for item in self.items]
        data = {"version": 1, "key": "k", "person": "a", "lead": False, "guideline": None, "items": items}
        return route.fulfill(json=data | {"stage": self.stage})

    def open(self, secret="secret"):
        tab = self.context.new_page()
        tab.goto(f"{BASE}#{secret}")
        tab.wait_for_selector("#row:visible, #message:visible:not([data-message=loading])")
        return tab


@pytest.fixture
def server(device):
    return Scripted(device())


def accept(tab, rows):
    for _ in range(rows):
        tab.keyboard.press("Enter")


def come_back_to(tab):
    tab.evaluate("dispatchEvent(new Event('focus'))")


@pytest.mark.parametrize("status", [None, 503])
def test_answers_outlive_an_absent_server_and_a_closed_tab(server, status):
    tab = server.open()
    server.status = status
    accept(tab, 2)
    expect(tab.locator("#saving")).to_have_text("2 waiting to be sent")
    tab.close()
    server.status = 200
    tab = server.open()
    expect(tab.locator("#saving")).to_have_text("All saved")
    assert ([row["text"] for row in server.saved.values()].count("ชานม"), len(server.saved)) == (1, 2)
    assert tab.input_value("#number") == "3"


def test_a_refused_answer_holds_up_no_other_and_can_be_saved_to_a_file(server):
    tab = server.open()
    server.status = None
    server.refuses = "กาแฟ"
    accept(tab, 3)
    server.status = 200
    come_back_to(tab)
    expect(tab.locator("#warning")).to_contain_text("did not take row 1: a reason")
    assert len(server.saved) == 2
    expect(tab.locator("#save")).to_be_visible()


def test_the_next_batch_appears_when_the_rows_run_out(server):
    tab = server.open()
    server.items += build_items([Question("มานี")])
    accept(tab, 3)
    expect(tab.locator("#board")).to_have_text("มานี")


@pytest.mark.parametrize(("stage", "message"), [("closing", "No more batches"), ("failing", "could not be made")])
def test_no_rows_are_promised_that_are_not_coming(server, stage, message):
    server.stage = stage
    tab = server.open()
    accept(tab, 3)
    expect(tab.locator("#detail")).to_contain_text(message)


def test_a_row_that_is_taken_away_vanishes(server):
    tab = server.open()
    del server.items[0]
    come_back_to(tab)
    expect(tab.locator("#board")).to_have_text("ชานม")
    expect(tab.locator("#count")).to_have_text("0 of 2 done")


def test_a_row_whose_answer_was_retracted_is_open_again(server):
    tab = server.open()
    accept(tab, 1)
    expect(tab.locator("#saving")).to_have_text("All saved")
    server.saved.clear()
    come_back_to(tab)
    expect(tab.locator("#count")).to_have_text("0 of 3 done")


@pytest.mark.parametrize("secret", ["", "wrong", "revoked"])
def test_a_wrong_or_revoked_link_shows_nothing(server, secret):
    tab = server.open("secret" if secret == "revoked" else secret)
    server.status = 401
    come_back_to(tab)
    expect(tab.locator("#headline")).to_have_text("This link does not work")
    assert tab.locator(".cell").count() == 0


def test_a_replaced_link_keeps_what_it_could_not_send(server):
    tab = server.open()
    server.status = 401
    accept(tab, 1)
    for shown in (tab, server.open()):
        expect(shown.locator("#detail")).to_contain_text("Answers not sent: 1")
        expect(shown.locator("#save-all")).to_be_visible()


def test_a_change_to_a_row_outlasts_a_new_round(server):
    tab = server.open()
    accept(tab, 1)
    expect(tab.locator("#saving")).to_have_text("All saved")
    tab = server.open()
    tab.keyboard.press("b")
    tab.keyboard.press("Space")
    server.items = build_items([Question("มานี")])
    come_back_to(tab)
    expect(tab.locator("#count")).to_have_text("0 of 1 done")
    expect(tab.locator("#state")).to_have_attribute("data-state", "edited")
