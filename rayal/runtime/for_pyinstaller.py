"""PyInstaller asks this where the package's hook is, by which it takes the library along."""

from pathlib import Path


def hook_folders() -> list[str]:
    return [str(Path(__file__).with_name("hooks"))]
