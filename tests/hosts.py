"""A Ray cluster of three hosts and a real S3 store, on one machine and with no way out of it.

The process that makes it must be the first of its own PID and network namespaces, as `make test-cluster` arranges. It
is the head. Each worker's host has namespaces of its own inside those, so everything ends when that process does.
"""

import os
import re
import secrets
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import fsspec
import tenacity

NETWORK = "10.213.0"
HEAD, STORE = f"{NETWORK}.1", f"{NETWORK}.100"
BUCKET = "s3://campaigns"
_BRIDGE = "lan"
_RAY_NODE = "--object-store-memory 300000000 --disable-usage-stats"
_METRICS_PORT = 9327

# Ray asks the cloud's metadata addresses where it is, unless the home folder has ray_bootstrap_config.yaml.
_WORKER = f"""
mount -t tmpfs none /dev/shm
mount --bind "$1" /tmp
export HOME=/tmp RAY_TMPDIR=/tmp
cd /tmp && echo '{{}}' >ray_bootstrap_config.yaml
echo waiting && read -r cable
ip link set lo up && ip address add "$2/24" dev "$cable" && ip link set "$cable" up
exec ray start --block --address {HEAD}:6379 --node-ip-address "$2" --num-cpus 1 {_RAY_NODE} >ray.log 2>&1
"""

patiently = tenacity.retry(wait=tenacity.wait_fixed(1), stop=tenacity.stop_after_delay(180), reraise=True)


class Traffic(NamedTuple):
    """What the store has served."""

    requests: int
    bytes_read: int

    def since(self, earlier):
        return Traffic(self.requests - earlier.requests, self.bytes_read - earlier.bytes_read)


def is_sealed():
    return os.getpid() == 1


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


class Hosts:
    """The head has no CPU for tasks, and each of two workers has one."""

    def __init__(self, folder):
        assert is_sealed(), "Run this through `make test-cluster`, which gives it namespaces of its own."
        self.folder = Path(folder)
        self.workers = []
        self._set_environment()
        ip("link set lo up")
        ip(f"link add {_BRIDGE} type bridge")
        ip(f"address add {HEAD}/24 dev {_BRIDGE}")
        ip(f"address add {STORE}/32 dev {_BRIDGE}")
        ip(f"link set {_BRIDGE} up")
        self._start_store()
        head = f"ray start --head --node-ip-address {HEAD} --num-cpus 0 --dashboard-host 127.0.0.1 {_RAY_NODE}"
        subprocess.run(head.split(), check=True, stdout=subprocess.DEVNULL)
        self.add_worker()
        self.add_worker()
        patiently(fsspec.filesystem("s3").mkdir)(BUCKET)

    def add_worker(self):
        number = 2 + len(self.workers)
        disk = self.folder / f"host-{number}"
        disk.mkdir()
        namespaces = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net"]
        command = [*namespaces, "sh", "-ec", _WORKER, "host", disk, f"{NETWORK}.{number}"]
        host = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        host.stdout.readline()
        ip(f"link add socket{number} type veth peer name cable{number} netns {host.pid}")
        ip(f"link set socket{number} master {_BRIDGE} up")
        print(f"cable{number}", file=host.stdin, flush=True)
        self.workers.append(host)

    def lose_worker(self, index):
        """End every process of a host at once, as a power cut would."""
        self.workers[index].kill()
        self.workers[index].wait()

    @contextmanager
    def without_store(self):
        ip(f"address delete {STORE}/32 dev {_BRIDGE}")
        try:
            yield
        finally:
            ip(f"address add {STORE}/32 dev {_BRIDGE}")

    def submit(self, *arguments):
        """Start a command of rayal's through `ray job submit`. Its output and its log are the process's output."""
        command = ["ray", "job", "submit", "--address", "http://127.0.0.1:8265", "--", "rayal", *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def run(self, *arguments):
        """Run a command of rayal's as a job, which must succeed, and return its log."""
        job = self.submit(*arguments)
        log, _ = job.communicate()
        assert job.returncode == 0, log
        return log

    def traffic(self):
        with urllib.request.urlopen(f"http://{STORE}:{_METRICS_PORT}/metrics") as page:
            metrics = page.read().decode()
        names = ("SeaweedFS_s3_request_total", "SeaweedFS_s3_bucket_traffic_sent_bytes_total")
        return Traffic(*(round(sum(map(float, re.findall(rf"(?m)^{name}\S* (\S+)$", metrics)))) for name in names))

    def _set_environment(self):
        home = self.folder / "head"
        home.mkdir()
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(
            HOME=str(home),
            PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            RAY_AUTH_MODE="token",
            RAY_AUTH_TOKEN=secrets.token_hex(32),
            RAY_USAGE_STATS_ENABLED="0",
            AWS_ENDPOINT_URL=f"http://{STORE}:8333",
            AWS_ACCESS_KEY_ID="test-key-id",
            AWS_SECRET_ACCESS_KEY="test-secret",
            AWS_DEFAULT_REGION="us-east-1",
            AWS_EC2_METADATA_DISABLED="true",
        )

    def _start_store(self):
        """Only its S3 port is at the store's address. Its other parts talk to each other on loopback."""
        disk = self.folder / "store"
        disk.mkdir()
        flags = "-ip=127.0.0.1 -master.telemetry=false -volume.max=64 -master.volumeSizeLimitMB=1000 -s3"
        flags += f" -s3.ip.bind={STORE} -metricsIp={STORE} -metricsPort={_METRICS_PORT}"
        with (self.folder / "store.log").open("w") as log:
            subprocess.Popen(
                [os.environ["RAYAL_WEED"], "server", f"-dir={disk}", *flags.split()], stdout=log, stderr=log
            )
