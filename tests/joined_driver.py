"""A program that joins a cluster once, and then runs each command that it reads. Its workers stay warm between them."""

import json
import os
import sys
from dataclasses import asdict

import ray
from support import cli

from rayal.execution import waits
from rayal.pool import shards

replies = open(os.dup(1), "w")  # noqa: SIM115
os.dup2(2, 1)  # Ray prints too
ray.init(sys.argv[1], log_to_driver=False)
waits._IDLE_PATIENCE = 3  # --patience would limit healthy tasks too, which a busy machine makes slow
shards.SHARD_BYTES = int(sys.argv[2])  # a campaign has no setting for this
for line in sys.stdin:
    print(json.dumps(asdict(cli(*json.loads(line)))), file=replies, flush=True)
