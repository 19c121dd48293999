"""Packs the dashboard into the wheel. An editable install uses the checkout's own files."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DASHBOARD = ("app.py", "pages", "sample_corpora", ".streamlit/config.toml")


class Dashboard(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            build_data["force_include"] |= {n: f"tokenizer_lab/dashboard/{n}" for n in DASHBOARD}
