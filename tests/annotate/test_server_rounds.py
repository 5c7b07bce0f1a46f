"""`rayal serve` runs the campaign."""

import pytest
from served import Server, answer, eventually
from support import alive, cli, family, finished, spawn

import rayal


@pytest.fixture
def served(data, tmp_path):
    """Starts a campaign of a pool and a team of two, and serves it."""
    servers = []

    def start(*flags):
        cli("init", tmp_path / "c", "--pool", data / "pool.parquet", "--team", "a", "--team", "b", *QUICK, *flags)
        servers.append(Server(tmp_path / "c", cwd=tmp_path))
        return servers[0], rayal.Campaign(tmp_path / "c")

    yield start
    servers[0].stop()


QUICK = ("--replicas", 1, "--no-teach")


def work(server, gold, person, leave=0):
    """Wait for more rows than are to be left, and answer all but those. Gives the ids of them all."""
    eventually(lambda: len(server.open_items(person)) > leave, 120)
    items = server.open_items(person)
    server.save(person, [answer(item, gold[item["text"]]) for item in items[: len(items) - leave]])
    return {item["id"] for item in items}


@pytest.mark.long
def test_the_next_batch_comes_while_people_still_have_rows(served, gold):
    server, campaign = served()
    first = work(server, gold, "a", leave=1) | work(server, gold, "b", leave=1)
    assert work(server, gold, "a", leave=1) - first
    assert campaign.status()["pending"] > 0


@pytest.mark.long
def test_one_person_finishes_the_campaign_if_the_other_never_comes(served, gold):
    server, campaign = served("--budget", 70)
    stages = []

    def step():
        page = server.get("a").json()
        stages.append(page["stage"])
        server.save("a", [answer(item, gold[item["text"]]) for item in page["items"] if "saved" not in item])
        return page["stage"] == "finished"

    eventually(step, 200)
    status = campaign.status()
    assert (status["pending"], "closing" in stages) == (0, True)
    assert status["delivered"]["sentences"] > 55


@pytest.mark.long
def test_someone_who_stays_away_stops_nobody_and_gets_no_heap_of_rows(served, gold, tmp_path):
    server, campaign = served()
    toml = tmp_path / "c/campaign.toml"
    toml.write_text(toml.read_text("utf-8").replace("hold_hours = 72", "hold_hours = 0"), "utf-8")
    done = [work(server, gold, "a") for _ in range(5)]
    assert 0 < campaign.annotators()["annotators"]["b"]["out"] <= 3 * len(done[0])


@pytest.mark.long
def test_beside_cron_no_row_is_issued_twice_and_the_budget_holds(served, gold):
    server, campaign = served("--budget", 90)

    def step():
        for person in "ab":
            server.save(person, [answer(item, gold[item["text"]]) for item in server.open_items(person)])
        assert finished(spawn("round", campaign.url, "--inline")).status == 0
        return campaign.status()["status"] == "finished"

    eventually(step, 200)
    status = campaign.status()
    assert 80 <= status["delivered"]["sentences"] == status["spent"]["sentences"] <= 90
    assert campaign.verify()["ok"]


def test_a_round_that_fails_is_reported_and_the_server_goes_on(served, gold, tmp_path):
    server, campaign = served()
    toml = tmp_path / "c/campaign.toml"
    eventually(lambda: server.open_items("b"), 120)
    toml.write_text(toml.read_text("utf-8").replace("pool.parquet", "gone.parquet"), "utf-8")
    work(server, gold, "a")
    eventually(lambda: server.get("a").json()["stage"] == "failing", 120)
    assert "gone.parquet" in server.get("lead").json()["overview"]["reason"]
    assert any("The last round failed" in warning for warning in campaign.status()["warnings"])
    assert work(server, gold, "b")


@pytest.mark.long
def test_a_file_in_the_working_folder_stands_in_for_no_module(served, tmp_path):
    (tmp_path / "psutil.py").write_text("raise SystemExit(1)")
    server, _ = served()
    assert eventually(lambda: server.open_items("a"), 120)


def test_a_round_ends_with_a_killed_server(served):
    server, campaign = served()
    rounds = eventually(lambda: family(server.process.pid))
    server.stop(kill=True)
    eventually(lambda: not alive(rounds))
    assert campaign.status()["spent"]["sentences"] == 0
