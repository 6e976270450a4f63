# The stages of one case, for one batch of realizations. Each wildcard ends in a hash of the
# parameters and the code that determine the output, so experiments share their common jobs.


rule generate:
    """Sample the training points, or read the user's data file."""
    output:
        points="results/cache/{points}/points.npz",
    log:
        "results/logs/generate/{points}.log",
    benchmark:
        "results/timings/generate/{points}.tsv"
    conda:
        select_environment("envs/tables.yaml")
    threads: request_resource("generate", "threads")
    resources:
        mem_mb=request_resource("generate", "mem_mb"),
        runtime=request_resource("generate", "runtime"),
    params:
        job_params=locate_job_params("generate/{points}"),
    shell:
        build_command("generate", outputs="points")


rule train:
    """Fit the estimator at every training size."""
    input:
        points="results/cache/{points}/points.npz",
    output:
        models="results/cache/{points}/{models}/models.npz",
    log:
        "results/logs/train/{points}/{models}.log",
    benchmark:
        "results/timings/train/{points}/{models}.tsv"
    conda:
        select_environment("envs/train.yaml")
    threads: request_resource("train", "threads")
    resources:
        mem_mb=request_resource("train", "mem_mb"),
        runtime=request_resource("train", "runtime"),
    params:
        job_params=locate_job_params("train/{points}/{models}"),
    shell:
        build_command("train", inputs="points", outputs="models")


rule evaluate:
    """Measure the test error and the other observables."""
    input:
        points="results/cache/{points}/points.npz",
        models="results/cache/{points}/{models}/models.npz",
    output:
        measurements="results/cache/{points}/{models}/{measurements}.npz",
    log:
        "results/logs/evaluate/{points}/{models}/{measurements}.log",
    benchmark:
        "results/timings/evaluate/{points}/{models}/{measurements}.tsv"
    conda:
        select_environment("envs/evaluate.yaml")
    threads: request_resource("evaluate", "threads")
    resources:
        mem_mb=request_resource("evaluate", "mem_mb"),
        runtime=request_resource("evaluate", "runtime"),
    params:
        job_params=locate_job_params("evaluate/{points}/{models}/{measurements}"),
    shell:
        build_command("evaluate", inputs="points models", outputs="measurements")
