"""Runs a three-node cluster with a job server, until its input closes. Each line read replaces a worker node."""

import json
import os
import sys

from ray.cluster_utils import Cluster

replies = open(os.dup(1), "w")  # noqa: SIM115
os.dup2(2, 1)  # Ray prints too
dashboard, agent = map(int, sys.argv[1:])
small = {"object_store_memory": 200 << 20, "node_ip_address": "127.0.0.1"}
head = {"num_cpus": 0, "include_dashboard": True, "dashboard_port": dashboard}
cluster = Cluster(initialize_head=True, head_node_args=small | head | {"dashboard_agent_listen_port": agent})
workers = [cluster.add_node(num_cpus=1, dashboard_agent_listen_port=0, **small) for _ in range(2)]
print(json.dumps({"address": cluster.address}), file=replies, flush=True)
for _ in sys.stdin:
    cluster.remove_node(workers.pop(0), allow_graceful=False)
    workers.append(cluster.add_node(num_cpus=1, dashboard_agent_listen_port=0, **small))
    print("replaced", file=replies, flush=True)
cluster.shutdown()
