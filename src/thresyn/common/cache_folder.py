"""Where thresyn, and the tools that it runs, may keep what they have compiled."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from thresyn.common.errors import ToolError
from thresyn.common.files import can_write_in


def cache_root() -> Path:
    root = Path(os.environ.get("THRESYN_CACHE") or user_cache_path("thresyn")).resolve()
    if not can_write_in(root):
        raise ToolError(f"{root} cannot be written. Set $THRESYN_CACHE to a folder that can.")
    return root


def caching_environment() -> dict[str, str]:
    """For Yosys, nextpnr and zig, which fail unless they can write in the user's cache folder."""
    if can_write_in(user_cache_path()):
        return dict(os.environ)
    (home := cache_root() / "tools").mkdir(parents=True, exist_ok=True)
    return {**os.environ, "HOME": str(home), "XDG_CACHE_HOME": str(home)}
