"""Runs the GitHub Action's shell steps as a runner would."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[4]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
FOLDER = "-my agents; true"


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "temp/inoculate/bin").mkdir(parents=True)
    (tmp_path / "temp/inoculate/bin/inoculate").symlink_to(os.environ["INOCULATE"])
    (tmp_path / "home/.claude").mkdir(parents=True)
    shutil.copy(ROOT / "examples/bakery/SOUL.md", tmp_path / "home/.claude/CLAUDE.md")
    (tmp_path / "repo" / FOLDER).mkdir(parents=True)
    (tmp_path / "repo" / FOLDER / "SOUL.md").write_text("I look after a bakery's orders.\n")
    subprocess.run(
        [os.environ["INOCULATE"], "pin"], cwd=tmp_path / "repo" / FOLDER, env={"HOME": tmp_path / "author"}, check=True
    )
    return tmp_path / "repo"


def run(checkout, **given):
    """Returns the status, and the SARIF's errors and drift."""
    inputs = {name: input["default"] for name, input in ACTION["inputs"].items()} | {"path": FOLDER} | given
    output = checkout.parent / "output"
    runner = {
        "RUNNER_TEMP": checkout.parent / "temp",
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "X64",
        "GITHUB_OUTPUT": output,
    }
    runner |= {"GITHUB_ACTION_PATH": ROOT, "HOME": checkout.parent / "home", "PATH": os.environ["PATH"]}
    for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
        env = {name: inputs[re.search(r"inputs\.(\S+)", value)[1]] for name, value in step.get("env", {}).items()}
        status = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]], cwd=checkout, env=runner | env, check=False
        ).returncode
        assert status == 0 or step["id"] == "check"
    outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
    results = json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"]
    shown = [result for result in results if result["level"] == "error" or result["ruleId"] == "drift"]
    return status, [
        (found["ruleId"], found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) for found in shown
    ]


def test_a_clean_checkout_passes_whatever_is_in_the_home(checkout):
    assert run(checkout) == (0, [])


def test_drift_fails_and_is_reported_from_the_root(checkout):
    (checkout / FOLDER / "SOUL.md").write_text("I sell shoes.\n")
    assert run(checkout) == (1, [("drift", "-my%20agents%3B%20true/SOUL.md")])
    assert run(checkout, verify="false")[0] == 0


def test_the_config_waives_a_finding_only_if_it_is_trusted(checkout):
    shutil.copy(ROOT / "examples/bakery/SOUL.md", checkout / "SOUL.md")
    audit = subprocess.run(
        [os.environ["INOCULATE"], "audit", "--checkout-only", "--format=json"],
        cwd=checkout,
        capture_output=True,
        check=False,
    )
    fingerprint = json.loads(audit.stdout)["findings"][0]["fingerprint"]
    (checkout / "inoculate.toml").write_text(f"[[accept]]\nfingerprint = '{fingerprint}'\nreason = 'a sample'")
    assert run(checkout, path=".", verify="false") == (1, [("replicator", "SOUL.md")])
    assert run(checkout, path=".", verify="false", **{"trust-config": "true"}) == (0, [])
