"""A real `rayal serve` process, and a client that speaks as its page does."""

import json
import subprocess
import sys
import time

import httpx


class Server:
    def __init__(self, campaign, *flags, port=0, cwd=None):
        command = [sys.executable, "-P", "-m", "rayal", "serve", str(campaign), "--json", "--port", str(port), *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=cwd)
        self.printed = json.loads(self.process.stdout.readline())
        self.url = self.printed["url"]
        self.port = port or httpx.URL(self.url).port
        self.links = self.printed["links"] | {"lead": self.printed["lead"]}
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", trust_env=False, timeout=30)

    def headers(self, person):
        return {"Authorization": f"Bearer {self.links[person].partition('#')[2]}"}

    def get(self, person):
        return self.http.get("api/items", headers=self.headers(person))

    def items(self, person):
        return self.get(person).json()["items"]

    def open_items(self, person):
        return [item for item in self.items(person) if "saved" not in item]

    def post(self, person, answers):
        return self.http.post("api/answers", json={"answers": answers}, headers=self.headers(person))

    def save(self, person, answers):
        self.post(person, answers).raise_for_status()

    def stop(self, kill=False):
        """Gives what the process wrote after its links."""
        self.http.close()
        (self.process.kill if kill else self.process.terminate)()
        return "" if self.process.stdout.closed else "".join(self.process.communicate(timeout=30))


def answer(item, segmented=None, **changes):
    row = {"id": item["id"], "text": item["text"], "annotator": None, "comment": "", "seconds": 2.5, "corrections": 0}
    return row | {"answered_at": time.time_ns() // 10**6} | ({"segmented": segmented} if segmented else {}) | changes


def eventually(check, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def put_in_store(tab, key, record):
    """Writes a record into the browser's store, as an earlier release's page did."""
    tab.evaluate(
        """([key, record]) => new Promise(resolve => {
          indexedDB.open("rayal").onsuccess = ({ target }) => {
            const writing = target.result.transaction("records", "readwrite");
            writing.objectStore("records").put(record, key);
            writing.oncomplete = () => resolve();
          };
        })""",
        [key, record],
    )
