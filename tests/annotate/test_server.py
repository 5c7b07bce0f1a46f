import gzip
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from annotators import Team
from served import Server, answer, eventually

import rayal
from rayal.annotate.address import Address
from rayal.annotate.committer import BURST, SECONDS_A_COMMIT, Pace
from rayal.campaign.intake import spool
from rayal.campaign.log.store import Store
from rayal.campaign.team.index import LedgerIndex
from rayal.campaign.team.moves import Attendance, due_moves
from rayal.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"
TEAM = {"team": ["a", "b"], "n": 12, "overlap": 0, "checks": 1}


@pytest.fixture
def serve():
    started = []

    def start(team, *flags, **options):
        started.append(Server(team.location, *flags, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop(kill=True)


@pytest.fixture(scope="module")
def shared(data, gold, tmp_path_factory):
    """One campaign and server, for the tests that change nothing."""
    folder = tmp_path_factory.mktemp("served")
    team = Team(folder / "campaign", data, gold, folder, TEAM)
    team.issued = team.rows()
    server = Server(team.location)
    yield team, server
    server.stop(kill=True)


def right(team, items):
    return [answer(item, team.gold.get(item["text"], "skip")) for item in items]


def kinds(team):
    return [commit["type"] for commit in team.campaign.history()["commits"]]


def test_a_person_sees_just_their_own_rows_in_the_order_of_their_ids(shared):
    team, server = shared
    for person in "ab":
        their_ids = sorted(row["id"] for row in team.issued if row["annotator"] == person)
        assert [item["id"] for item in server.items(person)] == their_ids


def test_a_check_looks_like_any_other_row(shared):
    team, server = shared
    items = server.items("a")
    assert any(item["text"] not in team.gold for item in items)
    assert {tuple(item) for item in items} == {("id", "text", "suggestion", "allowed", "stretch", "issue")}
    assert {(item["id"][0], len(item["id"]), item["stretch"]) for item in items} == {("s", 33, None)}


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer " + "x" * 43, "Basic x", b"Bearer \xff"])
def test_a_wrong_link_gets_nothing(shared, header):
    _, server = shared
    headers = {"Authorization": header} if header else {}
    assert server.http.get("api/items", headers=headers).status_code == 401
    assert server.http.post("api/answers", headers=headers, json={"answers": []}).status_code == 401


@pytest.mark.parametrize("header", [{"Host": "other.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}])
def test_another_host_or_origin_is_refused(shared, header):
    _, server = shared
    for path in ("", "api/items"):
        assert server.http.get(path, headers=server.headers("a") | header).status_code == 403


@pytest.mark.parametrize("host", ["labels.example.org", "127.0.0.1:8377"])
def test_a_proxy_may_pass_either_host(host):
    address = Address("127.0.0.1", 8377, "https://Labels.example.org:443/thai")
    assert address.admits(host, "https://labels.example.org")
    assert not address.admits(host, "https://other.example.org")


def test_no_description_of_the_server_is_served(shared):
    _, server = shared
    assert {server.http.get(path).status_code for path in ("docs", "redoc", "openapi.json")} == {404}
    assert server.http.get("").headers["Content-Security-Policy"] == "frame-ancestors 'none'"
    assert server.get("a").headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused(shared, chunked):
    _, server = shared
    parts = [b" " * (1 << 20)] * 2 + [b'{"answers": []}']
    content = iter(parts) if chunked else b"".join(parts)
    assert server.http.post("api/answers", content=content, headers=server.headers("a")).status_code == 413


@pytest.mark.parametrize(
    "change",
    [
        {"segmented": "other|words"},
        {"segmented": "ok"},
        {"segmented": None},
        {"partial": "a-b"},
        {"text": "other"},
        {"id": "s" + "0" * 32},
        {"answered_at": 0},
        {"seconds": -1},
        {"comment": "x" * 2001},
    ],
    ids=lambda change: str(change)[:30],
)
def test_a_request_with_a_bad_answer_saves_nothing(shared, change):
    team, server = shared
    good, other = right(team, server.items("a")[:2])
    assert server.post("a", [good, other | change]).status_code == 422
    assert server.open_items("a") == server.items("a")


def test_nobody_answers_anothers_row_and_only_the_lead_rules(shared):
    team, server = shared
    [answer_of_a] = right(team, [item for item in server.items("a") if item["text"] in team.gold][:1])
    assert server.post("b", [answer_of_a]).status_code == 422
    assert server.post("a", [answer_of_a | {"id": f"d-{answer_of_a['id']}"}]).status_code == 422
    assert server.post("lead", [answer_of_a]).status_code == 422


def test_no_secret_is_stored(shared):
    team, server = shared
    contents = (path.read_bytes() for path in team.location.rglob("*") if path.is_file())
    stored = b"".join(gzip.decompress(data) if data.startswith(GZIP_MAGIC) else data for data in contents)
    assert team.issued[0]["id"].encode() in stored
    secrets = [link.partition("#")[2] for link in server.links.values()]
    assert all(len(secret) > 40 and secret.encode() not in stored for secret in secrets)


def test_a_busy_port_is_named_before_any_link_is_made(shared, team):
    other = team(**TEAM)
    with pytest.raises(InputError, match="another --port"):
        other.campaign.serve(port=shared[1].port)
    assert not (other.location / "links").exists()


def test_a_campaign_without_a_team_is_told_what_to_write(team):
    with pytest.raises(InputError, match=r'campaign.toml.*team = \["a", "b"\]'):
        team().campaign.serve(port=0)


def test_a_missing_extra_is_named(shared):
    program = "import sys; sys.modules['uvicorn'] = None; from rayal.cli.app import main; main()"
    ran = subprocess.run([sys.executable, "-c", program, "serve", shared[0].location], capture_output=True, text=True)
    assert (ran.returncode, "pip install '.[serve]'" in ran.stderr) == (2, True)


def test_a_killed_server_and_a_double_send_lose_and_double_nothing(team, serve):
    team = team(**TEAM | {"checks": 0})
    team.rows()
    team.set(hold_hours=0)
    first = serve(team)
    answers = [sent | {"annotator": "b", "comment": "</script>=1+1"} for sent in right(team, first.items("a"))]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda sent: first.save("a", [sent]), answers * 2))
    first.stop(kill=True)
    assert team.labels() == {sent["text"]: sent["segmented"] for sent in answers}

    second = serve(team)
    assert set(second.links.values()) == {None}
    second.links = first.links
    assert [item["saved"]["segmented"] for item in second.items("a")] == [sent["segmented"] for sent in answers]
    second.save("a", answers)
    assert "#" not in second.stop()
    store = Store.open(str(team.location))
    assert (second.process.returncode, spool.waiting(store)) == (0, [])
    stored = [(kept.voter, kept.comment) for entry in store.ledger().bought.values() for kept in entry.answers]
    assert stored == [("a", "</script>=1+1")] * len(answers)
    assert team.campaign.verify()["ok"]


def test_the_next_batch_appears_and_links_follow_the_team(team, serve):
    team = team(**TEAM | {"team": ["a", "b", "c"]})
    server = serve(team)
    assert [server.items(person) for person in "abc"] == [[], [], []]
    for _ in range(2):
        rows = team.rows()
        for person in "abc":
            items = eventually(lambda person=person: server.open_items(person))
            assert {item["id"] for item in items} == {row["id"] for row in rows if row["annotator"] == person}
            server.save(person, right(team, items))
            assert server.open_items(person) == []

    new = team.campaign.serve(new_link="A")["links"]["a"]
    eventually(lambda: server.get("a").status_code == 401)
    server.links["a"] = new
    assert (new.startswith(server.url), server.get("a").status_code) == (True, 200)

    redo = team.campaign.retract("b")
    eventually(lambda: server.get("b").status_code == 401)
    assert len(server.open_items("a") + server.open_items("c")) == redo["issued"] > 0
    team.set(team='["a", "b"]')
    eventually(lambda: server.get("c").status_code == 401)
    eventually(lambda: len(server.open_items("a")) >= redo["issued"] // 2)


def test_rows_held_too_long_pass_on_and_are_bought_once(team, serve):
    team = team(**TEAM | {"hold_hours": 1e-6})
    rows = team.rows()
    rows_of_b = [row for row in rows if row["annotator"] == "b" and row["text"] in team.gold]
    spent = team.campaign.status()["spent"]
    server = serve(team)
    server.save("a", right(team, server.items("a")))
    taken = eventually(lambda: server.open_items("a"))
    assert {item["id"] for item in taken} == {row["id"] for row in rows_of_b}
    assert [item["text"] in team.gold for item in server.items("b")] == [False]  # the check stays

    server.save("b", right(team, rows_of_b[:1]))
    eventually(lambda: len(server.open_items("a")) == len(rows_of_b) - 1)
    rest = server.open_items("a")
    server.save("a", right(team, rest))
    assert team.labels() == {row["text"]: team.gold[row["text"]] for row in rows if row["text"] in team.gold}
    assert (team.campaign.status()["spent"], kinds(team).count("reassigned")) == (spent, 1)


def test_a_batch_from_before_the_team_is_shared_out(team, serve):
    team = team(n=12)
    rows = team.rows()
    team.deliver(team.answered(rows[:2]))
    team.set(team='["a", "b"]')
    server = serve(team)
    first, second = ([item["id"] for item in server.items(person)] for person in "ab")
    assert sorted(first + second) == sorted(row["id"] for row in rows[2:])
    assert abs(len(first) - len(second)) <= 1


def test_a_campaign_on_s3_is_served(team, serve, bucket):
    team = team(f"{bucket}/campaign", **TEAM | {"checks": 0})
    team.rows()
    server = serve(team)
    answers = right(team, server.items("a"))
    server.save("a", answers)
    server.stop(kill=True)
    assert team.labels() == {sent["text"]: sent["segmented"] for sent in answers}


@pytest.fixture
def spooled(team):
    """A campaign whose server was killed with a whole batch in its spool."""
    team = team(**TEAM | {"checks": 0})
    team.issued = team.rows()
    store = Store.open(str(team.location))
    for row in team.issued:
        spool.put(store, row["annotator"], [answer(row, team.gold[row["text"]], annotator=row["annotator"])])
    return team


def test_status_says_what_is_saved_and_changes_nothing(spooled):
    for _ in range(2):
        status = spooled.campaign.status()
        assert status["labelled"] == 0
        assert any(line.startswith(f"{len(spooled.issued)} saved answers") for line in status["warnings"])


def test_a_round_takes_in_the_spool_as_a_delivery_for_each_person(spooled):
    assert spooled.round()["status"] == "selected"
    [commit] = [commit for commit in spooled.campaign.history()["commits"] if commit["type"] == "delivered"]
    assert sorted(delivery["name"][:8] for delivery in commit["deliveries"]) == ["served/a", "served/b"]


def test_a_spool_that_outlives_its_commit_adds_nothing(spooled, tmp_path):
    shutil.copytree(spooled.location / "spool", tmp_path / "kept")
    before = kinds(spooled)
    assert before[-1] == "delivered"
    shutil.copytree(tmp_path / "kept", spooled.location / "spool", dirs_exist_ok=True)
    assert kinds(spooled) == before


def test_rivals_take_in_the_spool_once(spooled):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: rayal.Campaign(spooled.location).ingest(), range(4)))
    entries = Store.open(str(spooled.location)).ledger().bought.values()
    assert [len(entry.answers) for entry in entries] == [1] * len(spooled.issued)


@pytest.mark.parametrize(("content", "cause"), [("{", "damaged"), (json.dumps({"version": 2}), "Upgrade")])
def test_a_spool_file_that_cannot_be_read_is_named_and_kept(spooled, content, cause):
    path = next((spooled.location / "spool").iterdir())
    path.write_text(content)
    with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
        spooled.labels()
    assert len(list(path.parent.iterdir())) == len(spooled.issued)


def test_a_day_of_steady_answers_makes_only_dozens_of_commits():
    pace = Pace()
    allowed = [second for second in range(86_400) if pace.allows(second)]
    assert allowed[:BURST] == list(range(BURST))
    assert len(allowed) == BURST + 86_399 // SECONDS_A_COMMIT


def test_the_rows_of_someone_who_works_in_files_stay_with_them(team):
    team = team(**TEAM, hold_hours=1e-9)
    rows = [row for row in team.rows() if row["annotator"] == "a" and row["text"] in team.gold]
    store = Store(str(team.location))
    assert due_moves(LedgerIndex(store).updated(store), store.settings(), Attendance(["b"], {"b"}, {}))
    team.deliver(team.answered(rows[:1]))
    store.refresh()
    assert not due_moves(LedgerIndex(store).updated(store), store.settings(), Attendance(["b"], {"b"}, {}))


def test_a_dry_run_counts_the_spool_and_commits_nothing(spooled):
    def stored():
        return {path: path.read_bytes() for path in spooled.location.rglob("*") if path.is_file()}

    before = stored()
    assert spooled.campaign.retract("a", dry_run=True)["answers"] > 0
    assert stored() == before


def test_a_link_does_not_work_again_when_its_person_returns(team, serve):
    team = team(**TEAM)
    server = serve(team)
    team.set(team='["b"]')
    eventually(lambda: server.get("a").status_code == 401)
    server.stop()
    team.set(team='["a", "b"]')
    again = serve(team)
    again.links["a"] = server.links["a"]
    assert again.get("a").status_code == 401


def test_no_link_is_written_to_a_log(team, tmp_path):
    location = team(**TEAM).location
    log = tmp_path / "log"
    command = [sys.executable, "-m", "rayal", "serve", location, "--port", "0"]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            eventually(lambda: "--new-link" in log.read_text())
        finally:
            server.kill()
    assert "#" not in log.read_text()
    assert "#" in subprocess.check_output([*command, "--new-link", "a"], text=True)


@pytest.fixture
def moved_on(team, serve):
    """A server whose one person has answered a first batch with no suggestions, and has been given the next."""
    team = team(**TEAM | {"team": ["a"], "checks": 0, "suggestions": False})
    team.rows()
    server = serve(team)
    items = server.items("a")
    server.save("a", right(team, items))
    team.round()
    eventually(lambda: server.open_items("a"))
    return team, server, next(item for item in items if "needs_cut" in item)


def test_a_late_answer_is_saved_only_if_the_intake_will_take_it(moved_on):
    team, server, item = moved_on
    other_cut = team.gold[item["text"]].replace("|", "", 1)
    unaware = server.post("a", [answer(item, other_cut, issue=item["issue"])])
    [present] = unaware.json()["contested"]
    aware = {"issue": item["issue"], "replaces": [present["saved"]["answered_at"]]}
    uncut = server.post("a", [answer(item, item["text"] + "|", **aware)])
    assert (unaware.status_code, uncut.status_code) == (409, 422)
    server.save("a", [answer(item, other_cut, **aware)])
    assert (team.labels()[item["text"]], team.campaign.status()["rejected"]) == (other_cut, 0)


@pytest.mark.parametrize(("last_seen", "is_moved"), [({}, True), ({"a": 1.0}, True), ({"a": float("inf")}, False)])
def test_someone_who_has_run_out_gets_only_the_rows_that_nobody_has_opened(team, last_seen, is_moved):
    team = team(**TEAM)
    team.rows()
    store = Store(str(team.location))
    moves = due_moves(LedgerIndex(store).updated(store), store.settings(), Attendance(["b"], {"b"}, last_seen))
    assert bool(moves) == is_moved


def test_status_does_not_send_a_served_campaigns_lead_to_the_inbox(shared):
    team, server = shared
    advice = team.campaign.status()["next"]
    assert (server.url in advice, "inbox" in advice) == (True, False)


@pytest.mark.long
def test_the_log_names_a_batch_with_all_its_rows_and_no_delivery(team, serve):
    server = serve(team(**TEAM | {"team": ["a"]}))
    items = eventually(lambda: server.items("a"), 120)
    server.save("a", [answer(items[0], "skip")])
    assert server.stop() == f"Round 1 gives the team {len(items)} rows\n"


def test_unpriced_work_keeps_the_first_price_that_the_server_sees(team, serve):
    team = team(**TEAM | {"team": ["a"], "checks": 0})
    team.rows()
    server = serve(team)
    server.save("a", right(team, server.items("a")[:1]))
    team.set(price_per_sentence=2)
    eventually(lambda: server.get("a").json()["totals"]["pay"] == 2)
    team.set(price_per_sentence=5)
    assert team.campaign.annotators()["annotators"]["a"]["pay"] == 2
