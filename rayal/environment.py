"""What can be told about where this process runs, without importing Ray."""

import os
from pathlib import Path


def in_job() -> bool:
    """Say whether `ray job submit` started it. RAY_ADDRESS alone is no request to join a cluster."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def autoscaler_offers() -> list[dict[str, float]] | None:
    """Return the resources of each kind of node that could be started, or None where unknown, as under KubeRay."""
    config = Path.home() / "ray_bootstrap_config.yaml"  # `ray up` leaves it on the head
    if config.exists():
        import yaml

        kinds = (yaml.safe_load(config.read_text()) or {}).get("available_node_types", {}).values()
        return [kind.get("resources", {}) for kind in kinds if kind.get("max_workers")]
    return None if "RAY_CLUSTER_NAME" in os.environ else []
