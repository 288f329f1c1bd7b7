import json
from dataclasses import replace

import numpy as np
from gnuradio import cognitive
from matplotlib.image import imread

from gnuradio.cognitive.train.networks import NETWORKS


def test_the_quick_study_makes_every_figure_and_resumes(main, tmp_path, monkeypatch, caplog):
    for name, network in NETWORKS.items():  # one step teaches nothing, whatever its size
        monkeypatch.setitem(NETWORKS, name, replace(network, batch=4))
    arguments = "reproduce", "tprime", "--quick", "--captures", cognitive.EXAMPLE_RECORDING
    (status, _, error), folder = main(*arguments), tmp_path / "tprime-quick"
    assert status == 0, error
    report, results = (
        (folder / "report.md").read_text(),
        json.loads((folder / "results.json").read_text()),
    )
    assert all(name in report for name in ("Fig. 4", "VI and VII", "Table VIII", "Table IX"))
    assert [len(results["curves"][p]["resnet-tuned"]) for p in ("paper", "field")] == [4, 7]
    for name in ("wifi-stream", "preamble"):  # the two that need no training here
        weakest, *_, strongest = np.mean(list(results["curves"]["field"][name].values()), 0)
        assert weakest < 0.3 < 0.85 < strongest
    assert len(results["captures"]) == len(results["training"]) + 1
    assert [imread(path).std() > 0.05 for path in folder.glob("*.png")] == [True] * 4

    (folder / "results/levels.json").unlink()
    caplog.clear()
    assert (main(*arguments)[0], caplog.messages) == (0, ["Measuring levels."])
    assert (folder / "report.md").read_text() == report
    assert "Repeat its options" in main(*arguments, "--seed", 1)[2]


def test_a_folder_with_other_files_is_left_alone(main, tmp_path):
    (tmp_path / "report.md").write_text("mine")
    assert "holds other files" in main("reproduce", "tprime", "--quick", "-o", ".")[2]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
