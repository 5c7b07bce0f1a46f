"""Runs a three-node cluster with a job server, until its input closes. Each line read names a function below."""

import itertools
import json
import os
import sys
from unittest import mock

import ray
from ray.autoscaler.sdk import request_resources
from ray.autoscaler.v2.sdk import get_cluster_resource_state
from ray.cluster_utils import Cluster
from ray.experimental.internal_kv import _internal_kv_get, internal_kv_get_gcs_client

replies = open(os.dup(1), "w")  # noqa: SIM115
os.dup2(2, 1)  # Ray prints too
dashboard, agent = map(int, sys.argv[1:])
numbers = itertools.count()
workers = []
placement_groups = []


def small():
    """Each node unpacks a job's files into its own folder. In a shared one, it would first delete the others' copy."""
    folder = f"runtime_resources_{next(numbers)}"
    return {"object_store_memory": 200 << 20, "node_ip_address": "127.0.0.1", "runtime_env_dir_name": folder}


def add():
    workers.append(cluster.add_node(num_cpus=1, dashboard_agent_listen_port=0, **small()))


def add_starved():
    """This node's memory monitor takes the memory to be full, whatever is in use."""
    with mock.patch.dict(os.environ, RAY_memory_usage_threshold="0.0001", RAY_memory_monitor_refresh_ms="20"):
        add()


def replace():
    cluster.remove_node(workers.pop(0), allow_graceful=False)
    add()


def hold():
    """Take every CPU, as another job might."""
    placement_groups.append(ray.util.placement_group([{"CPU": 1}] * len(workers)))
    assert placement_groups[-1].wait(120)


def remove_all():
    while workers:
        cluster.remove_node(workers.pop())
    while placement_groups:
        ray.util.remove_placement_group(placement_groups.pop())


def waiting():
    """The tasks for which the autoscaler sees no room."""
    return sum(
        request.count for request in get_cluster_resource_state(internal_kv_get_gcs_client()).pending_resource_requests
    )


def request():
    """Asks the autoscaler for three CPUs, as another job might."""
    request_resources(num_cpus=3)


def requested():
    """The CPUs that either version of the autoscaler has been asked for."""
    asked = get_cluster_resource_state(internal_kv_get_gcs_client()).cluster_resource_constraints
    old = [] if asked else json.loads(_internal_kv_get(b"autoscaler_resource_request") or "[]")
    new = [
        bundle.request.resources_bundle["CPU"] * bundle.count for asker in asked for bundle in asker.resource_requests
    ]
    return sum(bundle["CPU"] for bundle in old) + sum(new)


head = {"num_cpus": 0, "include_dashboard": True, "dashboard_port": dashboard, "dashboard_agent_listen_port": agent}
cluster = Cluster(initialize_head=True, connect=True, head_node_args=small() | head)
add()
add()
print(json.dumps(cluster.address), file=replies, flush=True)
for line in sys.stdin:
    print(json.dumps(globals()[line.strip()]()), file=replies, flush=True)
cluster.shutdown()
