import json

import numpy as np
import pytest

from augpitn.recordings import read_recording
from augpitn.train.label_selection import one_per_mmhg, published_rows, scored_rows


@pytest.mark.parametrize(("name", "target"), [("pitn_demo", "dbp"), ("sel_demo", "sbp")])
def test_the_authors_rule_gives_the_published_split(data, name, target):
    split = json.loads((data / "beats/published_splits.json").read_text())[name]
    beats = read_recording([data / f"beats/{name}.csv"]).beats
    assert published_rows(beats, target).tolist() == split["train"]
    assert np.flatnonzero(~scored_rows(beats)).tolist() == split["ignored"]


def test_one_label_is_kept_in_every_occupied_bin_of_every_pressure(beats):
    for name, kept in one_per_mmhg(beats, seed=1).pressure_mmhg.items():
        every = beats.pressure_mmhg[name]
        bins = np.floor(every - every.min())
        assert sorted(bins[np.isfinite(kept)]) == sorted(set(bins))
