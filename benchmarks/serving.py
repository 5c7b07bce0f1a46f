"""How long saving takes for 50 simulated annotators, while a round retrains and selects beside the server.

Each sends one answer about every two seconds, on a schedule that does not wait for the server, and asks for their rows
after every tenth. It fails unless every answer is stored once, and the 95th percentile is under 200 ms.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

import rayal
from rayal.campaign.log.store import Store
from rayal.demo import corpus, synthetic
from rayal.formats.text.pipe import to_pipe

PEOPLE = 50
ANSWERS = 20
SECONDS_A_ROW = 2.0
LIMIT_MS = 200
RAYAL = [sys.executable, "-m", "rayal"]


def annotate(link: str, gold: dict[str, str], seed: int, start: float) -> list[float]:
    """Gives the seconds from when each answer was due until it was called saved."""
    base, _, secret = link.partition("#")
    chance = random.Random(seed)
    timings = []
    with httpx.Client(
        base_url=base, headers={"Authorization": f"Bearer {secret}"}, trust_env=False, timeout=60
    ) as http:
        for number, item in enumerate(http.get("api/items").json()["items"][:ANSWERS]):
            due = start + (number + chance.random()) * SECONDS_A_ROW
            time.sleep(max(due - time.monotonic(), 0))
            answer = {"id": item["id"], "text": item["text"], "segmented": gold[item["text"]], "seconds": SECONDS_A_ROW}
            http.post("api/answers", json={"answers": [answer | {"answered_at": 1 + number}]}).raise_for_status()
            timings.append(time.monotonic() - due)
            if number % 10 == seed % 10:
                http.get("api/items").raise_for_status()
    return timings


def run_rounds(folder: Path, start: float) -> int:
    """With min_returned at 0 a round is always due, so one follows another for as long as answers come."""
    time.sleep(max(start - 1 - time.monotonic(), 0))
    selected = 0
    while time.monotonic() < start + ANSWERS * SECONDS_A_ROW:
        ran = subprocess.run([*RAYAL, "round", folder, "--inline", "--json"], capture_output=True, check=True)
        selected += json.loads(ran.stdout)["status"] == "selected"
    return selected


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch)
        folder = data / "campaign"
        toy = synthetic.corpus(pool_size=50_000)
        corpus.write(toy, data)
        sets = {name: data / f"{name}.txt" for name in ("train", "validation", "test")}
        team = [f"annotator-{n}" for n in range(PEOPLE)]
        gold = {label.text: to_pipe(label) for _, label in toy.pool}
        rayal.Campaign.init(folder, pool=data / "pool.parquet", **sets, n=600, team=team, checks=0, min_returned=0)
        rayal.Campaign(folder).round(compute=rayal.Compute(inline=True))
        with subprocess.Popen([*RAYAL, "serve", folder, "--port", "0", "--json"], stdout=subprocess.PIPE) as server:
            try:
                links = json.loads(server.stdout.readline())["links"]
                load = os.getloadavg()[0]
                start = time.monotonic() + 8
                with ThreadPoolExecutor(PEOPLE + 1) as threads:
                    rounds = threads.submit(run_rounds, folder, start)
                    by_person = threads.map(lambda n: annotate(links[team[n]], gold, n, start), range(PEOPLE))
                    took = [1000 * seconds for timings in by_person for seconds in timings]
            finally:
                server.terminate()
        store = Store(str(folder))
        stored = sum(len(entry.answers) for entry in store.ledger().bought.values())
    cuts = statistics.quantiles(took, n=100)
    print(f"{len(took):,} saved, {stored:,} stored, {rounds.result()} rounds beside, {len(store.history)} commits")
    print(f"Saving took {cuts[49]:.0f} ms (median), {cuts[94]:.0f} ms (95th percentile), {max(took):.0f} ms (most)")
    print(f"The load average of {os.cpu_count()} cores was {load:.1f} before and {os.getloadavg()[0]:.1f} after")
    sys.exit(stored != len(took) or not rounds.result() or cuts[94] >= LIMIT_MS)


if __name__ == "__main__":
    main()
