"""Builds the wheel with maturin, and adds the `inoculate` command to it.

The command is the real program. A Python entry point would add the interpreter's start-up to every hook.
"""

import itertools
import json
import shutil
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import maturin

Settings = Mapping[str, Any] | None


def _build_command(settings: Settings) -> str:
    arguments = maturin.get_maturin_pep517_args(settings)
    given = dict(itertools.pairwise(arguments))
    given.update(argument.split("=", 1) for argument in arguments if "=" in argument)
    options = [f"--profile={given.get('--profile', 'release')}", "--message-format=json-render-diagnostics"]
    options += [f"--target={given['--target']}"] if "--target" in given else []
    if not shutil.which("cargo"):
        raise SystemExit("Building Inoculate needs Rust, and `cargo` was not found; https://rustup.rs installs it.")
    messages = subprocess.check_output(["cargo", "build", "--locked", "--package=inoculate", *options])
    return str([path for line in messages.splitlines() if (path := json.loads(line).get("executable"))][-1])


def _with_command(build: Callable[[str, Settings], str]) -> Callable[..., str]:
    def hook(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
        data = Path(maturin.get_config()["data"])
        command = _build_command(config_settings)
        (data / "scripts").mkdir(parents=True, exist_ok=True)
        try:
            shutil.copy2(command, data / "scripts")
            return build(wheel_directory, config_settings)
        finally:
            shutil.rmtree(data)

    return hook


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    data = Path(maturin.get_config()["data"])
    data.mkdir(parents=True, exist_ok=True)
    try:
        return str(maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings))
    finally:
        shutil.rmtree(data)


build_wheel = _with_command(maturin.build_wheel)
build_editable = _with_command(maturin.build_editable)
prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel
