import json

import numpy as np
from gnuradio import cognitive
from matplotlib.image import imread


def test_the_quick_study_makes_every_figure_and_resumes(command, tmp_path):
    arguments = "reproduce", "tprime", "--quick", "--captures", cognitive.EXAMPLE_RECORDING
    result, folder = command(*arguments, timeout=600), tmp_path / "tprime-quick"
    assert result.returncode == 0, result.stderr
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
    assert command(*arguments).stderr.splitlines() == ["Measuring levels."]
    assert (folder / "report.md").read_text() == report
    assert "Repeat its options" in command(*arguments, "--seed", 1).stderr


def test_a_folder_with_other_files_is_left_alone(command, tmp_path):
    (tmp_path / "report.md").write_text("mine")
    assert "holds other files" in command("reproduce", "tprime", "--quick", "-o", ".").stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
