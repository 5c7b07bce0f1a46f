"""How long the quick commands take, beside a Python that does nothing."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rayal
from rayal.demo import corpus, synthetic


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, campaign = Path(scratch), f"{scratch}/campaign"
        corpus.write(synthetic.corpus(), data)
        sets = {name: data / f"{name}.txt" for name in ("train", "validation", "test")}
        rayal.Campaign.init(campaign, pool=data / "pool.parquet", **sets, replicas=1)
        rayal.Campaign(campaign).round(compute=rayal.Compute(inline=True))
        commands = {
            "python": ["-c", "pass"],
            "rayal --help": ["-m", "rayal", "--help"],
            "rayal status": ["-m", "rayal", "status", campaign],
        }
        seconds: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(15):
            for name, words in commands.items():
                started = time.monotonic()
                subprocess.run([sys.executable, *words], capture_output=True, check=True)
                seconds[name].append(time.monotonic() - started)
    for name, times in seconds.items():
        print(f"{name}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main()
