"""What can be told about where this process runs, without importing Ray."""

import os
from pathlib import Path


def in_job() -> bool:
    """Whether `ray job submit` started it. RAY_ADDRESS alone is no request to join a cluster."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def has_autoscaler() -> bool:
    """`ray up` leaves its configuration on the head, and KubeRay names the cluster in every pod."""
    config = Path.home() / "ray_bootstrap_config.yaml"
    return "RAY_CLUSTER_NAME" in os.environ or (config.exists() and "available_node_types" in config.read_text())
