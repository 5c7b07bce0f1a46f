"""The served page, in Chromium, against a real server."""

import pytest
from playwright.sync_api import expect
from served import Server, answer, eventually

from rayal.campaign.log.store import Store
from rayal.formats.text.pipe import to_pipe
from rayal.formats.tools.page.items import from_gap_marks, gap_marks


@pytest.fixture
def served(team):
    """Two people who have the same rows. The list holds each server that is started."""
    team = team(team=["a", "b"], n=4, overlap=1, checks=0)
    team.rows()
    servers = [Server(team.location)]
    yield team, servers
    for server in servers:
        server.stop(kill=True)


def visit(context, link):
    tab = context.new_page()
    tab.goto(link)
    tab.wait_for_selector("#row:visible, [data-message=denied]")
    return tab


def unsaved(tab, count):
    expect(tab.locator("#saving")).to_have_attribute("data-unsaved", str(count), timeout=20_000)


def toggled(item):
    """The first gap that can be changed, and the row's pipe text once it has been."""
    at = item["allowed"].index("1")
    marks = item["suggestion"]
    return at, to_pipe(from_gap_marks(item["text"], marks[:at] + "10"[int(marks[at])] + marks[at + 1 :]))


def accept(tab):
    while "Read on" in tab.inner_text("#accept"):
        tab.keyboard.press("Enter")
    tab.keyboard.press("Enter")


def correct(tab, item):
    expect(tab.locator("#row")).to_have_attribute("data-id", item["id"])
    tab.click(f'[data-gap="{toggled(item)[0]}"]')
    breaks = tab.eval_on_selector_all("#row [aria-checked=true]", "all => all.map(gap => +gap.dataset.gap)")
    segmented = to_pipe(from_gap_marks(item["text"], "".join("01"[at in breaks] for at in range(len(item["allowed"])))))
    accept(tab)
    return {item["text"]: segmented}


def test_a_killed_server_a_closed_tab_and_two_tabs_lose_and_double_nothing(served, device):
    team, servers = served
    [server] = servers
    context = device("phone")
    items = server.items("a")
    tab = visit(context, server.links["a"])
    expected = correct(tab, items[0])
    unsaved(tab, 0)
    server.stop(kill=True)
    expected |= correct(tab, items[1]) | correct(tab, items[2])
    unsaved(tab, 2)
    tab.close()

    servers.append(Server(team.location, port=server.port))
    tabs = [context.new_page() for _ in range(2)]
    for tab in tabs:
        tab.goto(server.links["a"], wait_until="commit")
    for tab in tabs:
        expect(tab.locator("#row")).to_have_attribute("data-id", items[3]["id"], timeout=20_000)
        unsaved(tab, 0)
    servers[-1].stop(kill=True)
    assert team.labels() == expected
    assert sum(len(entry.answers) for entry in Store.open(str(team.location)).ledger().bought.values()) == 3


def test_the_lead_settles_a_dispute_and_a_revoked_link_shows_nothing(served, device):
    team, [server] = served
    item = server.items("a")[0]
    comment = "</script><b id='bold'>=1+1</b>"
    suggested = to_pipe(from_gap_marks(item["text"], item["suggestion"]))
    server.save("a", [answer(item, suggested, comment=comment)])
    server.save("b", [answer(item, toggled(item)[1])])
    eventually(lambda: server.items("lead"))
    tab = device().new_page()
    tab.goto(server.links["lead"])
    tab.click("#to-disputes")
    expect(tab.locator("#answers")).to_contain_text(comment)
    assert not tab.locator("#bold").count()
    tab.locator(".answer", has_text=comment).click()
    accept(tab)
    unsaved(tab, 0)
    assert (team.labels(), team.campaign.status()["disputes"]) == ({item["text"]: suggested}, 0)

    team.campaign.serve(new_link="a")
    eventually(lambda: server.get("a").status_code == 401)
    refused = visit(device(), server.links["a"])
    expect(refused.locator("#message")).to_have_attribute("data-message", "denied")
    assert item["text"] not in refused.content()


def test_a_served_stretch_whose_edge_cuts_a_word_is_stored_so(team, device):
    team = team(team=["a"], n=3, checks=0, strategy="coverage", partial=True)
    team.rows()
    server = Server(team.location)
    try:
        items = server.items("a")
        tab = visit(device(), server.links["a"])
        place, item = next((place, item) for place, item in enumerate(items) if item["stretch"] and item["stretch"][0])
        for _ in range(place):
            tab.keyboard.press("Enter")
        edge = item["stretch"][0] - 1
        tab.click(f'[data-gap="{edge}"]')
        tab.keyboard.press("Enter")
        label = eventually(lambda: Store(str(team.location)).ledger().bought[item["id"]].label)
    finally:
        server.stop(kill=True)
    assert gap_marks(label) == item["suggestion"][:edge] + "0" + item["suggestion"][edge + 1 :]


def test_each_page_shows_the_work_and_the_money(served, device):
    team, [server] = served
    team.set(price_per_sentence=1.5)
    items = server.items("a")
    tab = visit(device(), server.links["a"])
    correct(tab, items[0])
    unsaved(tab, 0)
    assert tab.inner_text("#totals").startswith("1 in all")
    server.save("b", [answer(items[0], to_pipe(from_gap_marks(items[0]["text"], items[0]["suggestion"])))])
    lead = device().new_page()
    lead.goto(server.links["lead"])
    expect(lead.locator("#figures")).to_contain_text("1in dispute", timeout=20_000)
    shown = ["a", "1", "1", str(len(items) - 1), "0.00", "–", "1.50", "Retract…"]
    assert lead.locator("#team tbody tr").first.inner_text().split() == shown
    expect(visit(device(), server.links["a"]).locator("#totals")).to_have_text("1 in all, 1.50 earned")


def test_the_lead_can_change_a_ruling_and_undo_the_change(served):
    team, [server] = served
    item = server.items("a")[0]
    cuts = to_pipe(from_gap_marks(item["text"], item["suggestion"])), toggled(item)[1]
    for person, cut in zip("ab", cuts, strict=True):
        server.save(person, [answer(item, cut)])
    [dispute] = eventually(lambda: server.items("lead"))
    server.save("lead", [answer(dispute, cuts[0], comment="a name")])
    eventually(lambda: not server.get("lead").json()["overview"]["disputes"])
    [ruled] = server.items("lead")
    server.save("lead", [answer(ruled, cuts[1], replaces=[ruled["saved"]["answered_at"]])])
    assert (ruled["saved"]["comment"], team.labels()) == ("a name", {item["text"]: cuts[1]})
    team.campaign.undo()
    eventually(lambda: server.items("lead") == [ruled])
