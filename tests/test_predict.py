"""`tercet predict`, as a real process."""

import csv
import json
import signal
import subprocess

import crowsetta
import pytest

from support.pictures import png
from support.server import TERCET, tercet, wait_for
from support.sounds import encoded, song, wav


@pytest.fixture
def card(tmp_path):
    folder = tmp_path / "card"
    (folder / "wood").mkdir(parents=True)
    (folder / "20240501_235958.WAV").write_bytes(wav(song()))
    (folder / "wood/a.wav").write_bytes(wav(song(3)))
    (folder / "wood/a.flac").write_bytes(encoded(song(3), "flac", "flac"))
    (folder / "._a.wav").write_bytes(b"left by macOS")
    (folder / "CONFIG.TXT").write_text("Gain: medium")
    return folder


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize(
    ("task", "content"),
    [("digits", png("4")), ("numbers", png("4.5")), ("sentiment", b"Lovely."), ("birds", wav(song()))],
    ids=range(4),
)
def test_the_command_answers_as_the_server_does(server, tmp_path, task, content):
    (tmp_path / "input").write_bytes(content)
    answer = json.loads(tercet("predict", task, tmp_path / "input").stdout)
    assert answer == server.post(f"/v1/{task}", content=content).json() | {"file": str(tmp_path / "input")}


def test_one_table_for_all_with_clock_times_and_an_unreadable_file(card, tmp_path):
    (card / "broken.wav").write_bytes(b"RIFF")
    table = tmp_path / "all.csv"
    assert "broken.wav: " in tercet("predict", "birds", card, "--out", table, status=1).stderr
    assert [row["Time"] for row in rows(table)] == ["2024-05-01T23:59:58", "2024-05-02T00:00:01", "", ""]

    table.write_text("my notes")
    assert "--overwrite" in tercet("predict", "birds", card, "--out", table, status=1).stderr
    assert table.read_text() == "my notes"
    tercet("predict", "birds", card / "wood", "--out", table, "--overwrite")
    assert len(rows(table)) == 2


def test_one_table_a_file_and_never_over_another_runs(card, tmp_path):
    out = tmp_path / "tables"
    tercet("predict", "birds", card, "--out", out, "--format", "raven")
    tables = sorted(out.rglob("*.txt"))
    names = ["20240501_235958", "wood/a.flac", "wood/a.wav"]
    assert tables == [out / f"{name}.selections.txt" for name in names]
    assert len(crowsetta.formats.bbox.Raven.from_file(tables[0]).to_bbox()) == 2

    tables[0].write_text("checked by ear")
    assert "3 of 3" in tercet("predict", "birds", card, "--out", out, "--format", "raven").stderr
    tercet("predict", "birds", card, "--out", out, "--format", "raven", "--top-k", 1, status=1)
    assert tables[0].read_text() == "checked by ear"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes(tmp_path, stop):
    for index in range(8):
        (tmp_path / f"{index}.wav").write_bytes(wav(song(24)))
    arguments = ["predict", "birds", tmp_path, "--out", tmp_path / "all.csv", "--overlap-s", "2.5"]
    journal = tmp_path / ".all.csv.progress"
    with subprocess.Popen([*TERCET, *arguments], stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: journal.exists() and journal.stat().st_size)
        process.send_signal(stop)
    assert "were done before" in tercet(*arguments).stderr
    assert len({row["File"] for row in rows(tmp_path / "all.csv")}) == 8
    assert not journal.exists()


def test_the_day_in_a_files_name_is_its_date(card, server):
    place = {"lat": 52.5, "lon": 13.4, "min_confidence": 0}
    path = (card / "20240501_235958.WAV").rename(card / "SITE3_20240115_080000.wav")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in place.items()]
    species = json.loads(tercet("predict", "birds", path, *flags).stdout)["species"]
    asked = [
        server.post("/v1/birds", params=place | day, content=path.read_bytes())
        for day in ({"date": "2024-01-15"}, {})
    ]
    assert [species == response.json()["species"] for response in asked] == [True, False]


def test_a_folder_of_pictures_to_a_spreadsheet(tmp_path):
    for index in range(200):
        (tmp_path / f"{index:03}.png").write_bytes(png(str(index % 10), height=30))
    tercet("predict", "digits", tmp_path, "--out", tmp_path / "digits.csv")
    assert "".join(row["label"] for row in rows(tmp_path / "digits.csv")) == "0123456789" * 20


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--species", "Grate Tit"], "Great Tit"),
        (["--lat", "200", "--lon", "0"], "lat"),
        (["--model", "digits"], "task"),
        (["--model", "x"], "Choose"),
    ],
)
def test_a_wrong_flag_is_one_sentence(card, flags, cause):
    message = tercet("predict", "birds", card, *flags, status=1).stderr
    assert cause in message and message.count("\n") == 1
