import pytest
from workflow_helpers import FIELD, ROOT, STRIPES, create_case, get_code_snapshot, list_jobs

from isokernels.pipeline.config import load_config
from isokernels.pipeline.run import Run


def test_presets_scale_sizes_and_realizations():
    entry = STRIPES | {"sizes": {"min": 100, "max": 5000}, "realizations": 6}
    laptop, quick, cluster = (create_case(entry, preset=p) for p in ("laptop", "quick", "cluster"))
    assert laptop.sizes == (100, 200, 400, 800, 1600, 3200, 5000)
    assert (quick.sizes[-1], quick.realizations) == (2048, 4)
    assert (cluster.sizes[-1], cluster.realizations) == (40_000, 24)
    assert create_case(FIELD | {"sizes": [32768]}, preset="cluster").sizes == (32768, 65536)


def test_taper_gives_small_sizes_more_realizations_in_few_jobs():
    entry = STRIPES | {"sizes": {"min": 128, "max": 2**18}, "taper": 2}
    jobs = [job for job in list_jobs({"x": entry}) if job.stage == "train"]
    ranges = [realizations for job in jobs for realizations in job.params["batch"]]
    max_sizes = [size for first, stop, size in ranges for _ in range(first, stop)]
    assert max_sizes == [2**18] * 4 + [2**16] * 12 + [2**14] * 48
    assert len(jobs) < 4
    assert create_case(entry, preset="quick").taper == 0


@pytest.mark.integration
@pytest.mark.parametrize(
    ("preset", "max_jobs"), [("quick", 400), ("laptop", 1000), ("cluster", 6000)]
)
def test_builtin_run_is_batched_and_fits_its_preset(preset, max_jobs):
    config = load_config(ROOT / "config.yaml", {"preset": preset})
    run = Run(config, get_code_snapshot())
    jobs = run.list_jobs(run.default_names)
    assert len(jobs) < max_jobs
    assert max(job.cost.memory for job in jobs) <= (config.preset.memory_gb or 3) * 1e9
