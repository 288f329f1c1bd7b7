import json
import threading
import time

import numpy as np
import pytest
from gnuradio import cognitive

from gnuradio.cognitive.bench import SECTIONS, air, blocks, child, setting, stages
from gnuradio.cognitive.cli.main import main as run_command

TINY = ["--seconds", 0.001, "--runs", 1]


@pytest.fixture
def bench(main, monkeypatch, tmp_path):
    """With RadioLLM unbuilt, and commands run in this process, which saves their start-up."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def call(self, stages=False):
        started = time.perf_counter()
        with monkeypatch.context() as patch:
            (folder := tmp_path / str(started)).mkdir()
            patch.chdir(folder)
            assert run_command(self.arguments) == 0
        return child.Usage(time.perf_counter() - started, 100.0, {"all": 1.0})

    def run(*arguments):
        if "startup" not in arguments:
            monkeypatch.setattr(child.Command, "__call__", call)
        status, out, err = main("bench", *arguments, *TINY)
        assert status == 0, err
        return json.loads(out.splitlines()[-1]) if "--json" in arguments else out

    return run


@pytest.mark.parametrize("section", SECTIONS)
def test_every_row_has_a_ratio_to_a_baseline_from_the_same_run(bench, monkeypatch, section):
    if section == "growth":  # finetune takes seconds at any size
        monkeypatch.setattr(setting, "find_spec", lambda name: None)
    result = bench(section, "--json", "--no-stages")
    groups = result["sections"][section]
    assert groups or "this section" in result["left_out"][0]
    for rows in groups:
        assert len({row["name"] for row in rows}) == len(rows) > 1
        for row in rows:
            assert row["baseline"] == rows[0]["name"] and row["unit"] == rows[0]["unit"]
            assert row["per_second"] == pytest.approx(row["amount"] / row["seconds"])
            assert row["ratio"] == pytest.approx(row["per_second"] / rows[0]["per_second"])
    if section == "growth":
        assert [long["amount"] / short["amount"] for short, long in groups] == [10] * 8


def test_a_model_alone_chooses_its_section_and_what_is_missing_is_named(bench, monkeypatch):
    monkeypatch.setattr(setting, "find_spec", lambda name: None)
    monkeypatch.setattr(setting, "_has_gnu_radio", lambda: False)
    result = bench("--model", "tprime-sm", "--json")
    ((name, (rows,)),) = result["sections"].items()
    assert name == "tprime" and rows[0]["baseline"] == "Python, tprime-sm"
    assert all(sum(row["stages"].values()) == pytest.approx(1) for row in rows)
    assert "[train]" in result["left_out"][0] and "GNU Radio" in result["left_out"][1]
    assert "baseline" in bench("--model", "tprime-sm")


def test_a_child_reports_its_own_memory_and_its_failure():
    use = child.Command(code="b = b'x' * 50_000_000")(stages=True)
    assert 50 < use.peak_mb < 100 and sum(use.stages.values()) == pytest.approx(1)
    with pytest.raises(cognitive.CognitiveError, match="invalid choice"):
        child.Command("nothing")()


def test_a_thread_is_charged_for_its_work_and_not_for_its_waiting():
    def work():
        while time.thread_time() < 0.3:
            air.idle_air.__wrapped__(0, 100_000)

    def job():
        (thread := threading.Thread(target=work)).start()
        thread.join()

    assert next(iter(stages.profile(job))) == "channel"


@pytest.mark.parametrize(("name", "case", "arguments"), blocks.CASES)
def test_stock_blocks_do_the_same_job_and_no_better(name, case, arguments):
    stock, ours = (blocks.errors(name, arguments, ours) for ours in (False, True))
    for what, error in stock.items():
        assert ours[what] <= error < 10 ** (-57 / 20)


def test_light_air_is_a_tenth_busy(model):
    iq = air.light_air(0, 1_000_000)
    heard = sum(verdict.sample_count for verdict in cognitive.classify(iq, 20e6, model))
    assert heard / len(iq) == pytest.approx(0.1, abs=0.015) and np.abs(iq.view("f4")).max() < 1
