"""What can be told about where this process runs, without importing Ray."""

import json
import os
import sys
from pathlib import Path

from rayal.errors import RayalError


def check_system() -> None:
    """Refuse Windows, which lacks the locks and process sessions that keep a campaign and the private Ray safe."""
    if sys.platform == "win32":
        raise RayalError("rayal does not run on Windows, though the packages that it writes do. Install it in WSL.")


def in_job() -> bool:
    """Say whether `ray job submit` started it. RAY_ADDRESS alone is no request to join a cluster."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def autoscaler_offers() -> list[dict[str, float]] | None:
    """Return the resources of each kind of node that could be started, or None where unknown, as under KubeRay."""
    config = Path.home() / "ray_bootstrap_config.yaml"  # `ray up` leaves it on the head, and writes it as JSON
    if config.exists():
        try:
            kinds = json.loads(config.read_bytes()).get("available_node_types", {}).values()
        except ValueError:
            return None
        return [kind.get("resources", {}) for kind in kinds if kind.get("max_workers")]
    return None if "RAY_CLUSTER_NAME" in os.environ else []
