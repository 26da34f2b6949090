"""The commands in the manual's `sh` blocks work, and its table of settings is complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tercet.settings import Settings

ROOT = Path(__file__).parents[1]
COMMANDS = [
    line
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    for line in block.splitlines()
    if line.startswith(("curl", "tercet"))
]
EXPECTED = {
    "digit.jpg": '"7"',
    "number.jpg": "12.50",
    "cuckoo.flac": "Indian Cuckoo",
    "sentiment": "positive",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command(server, command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = command.replace("localhost:8000", f"127.0.0.1:{server.port}")
    output = subprocess.check_output(
        command, shell=True, text=True, cwd=ROOT, env=os.environ | {"PATH": path}
    )
    assert next(answer for cue, answer in EXPECTED.items() if cue in command) in output


def test_every_setting_is_documented_with_its_default():
    page = (ROOT / "docs/deployment.md").read_text()
    for name, field in Settings.model_fields.items():
        assert f"| `--{name.replace('_', '-')}` | {field.default or ''}" in page
