# The tables and the figures. These jobs are small, so a cluster run keeps them on the login node.


rule aggregate:
    """Collect the measurements of all batches, and average them over realizations."""
    input:
        batches=plan_inputs("aggregate"),
    output:
        measurements="results/{name}/measurements.csv",
        curves=add_to_report("results/{name}/curves.csv", "curves"),
        profiles="results/{name}/profiles.csv",
        fold_errors="results/{name}/fold_errors.csv",
        provenance=add_to_report("results/{name}/provenance.json", "provenance"),
        manifest="results/.manifests/aggregate/{name}.json",
    log:
        "results/logs/aggregate/{name}.log",
    benchmark:
        "results/timings/aggregate/{name}.tsv"
    localrule: True
    conda:
        select_environment("envs/tables.yaml")
    resources:
        mem_mb=600,
        local_jobs=1,
    params:
        job_params=locate_job_params("aggregate/{name}"),
    shell:
        build_command(
            "aggregate", outputs="measurements curves profiles fold_errors provenance manifest"
        )


rule fit:
    """Fit the slopes, and compare them with their predictions."""
    input:
        plan_inputs("fit"),
        measurements="results/{name}/measurements.csv",
        fold_errors="results/{name}/fold_errors.csv",
    output:
        exponents=add_to_report("results/{name}/exponents.csv", "exponents"),
        local_slopes="results/{name}/local_slopes.csv",
        differences="results/{name}/differences.csv",
        rivals="results/{name}/rivals.csv",
        manifest="results/.manifests/fit/{name}.json",
    log:
        "results/logs/fit/{name}.log",
    benchmark:
        "results/timings/fit/{name}.tsv"
    localrule: True
    conda:
        select_environment("envs/tables.yaml")
    resources:
        mem_mb=600,
        local_jobs=1,
    params:
        job_params=locate_job_params("fit/{name}"),
    shell:
        build_command(
            "fit",
            inputs="measurements fold_errors",
            outputs="exponents local_slopes differences rivals manifest",
        )


rule plot:
    """Draw an experiment's figure."""
    input:
        fits=plan_inputs("plot"),
        tables=[
            "results/{name}/curves.csv",
            "results/{name}/profiles.csv",
            "results/{name}/exponents.csv",
            "results/{name}/local_slopes.csv",
            "results/{name}/differences.csv",
            "results/{name}/rivals.csv",
        ],
    output:
        figures=[
            "figures/{name}.pdf",
            "figures/{name}.svg",
            add_to_report("figures/{name}.png", "figure"),
        ],
        manifest="results/.manifests/plot/{name}.json",
    log:
        "results/logs/plot/{name}.log",
    benchmark:
        "results/timings/plot/{name}.tsv"
    localrule: True
    conda:
        select_environment("envs/plot.yaml")
    resources:
        mem_mb=800,
        local_jobs=1,
    params:
        job_params=locate_job_params("plot/{name}"),
    shell:
        build_command("plot", inputs="tables fits", outputs="figures manifest")


rule join:
    """Join all exponents. The table has a suffix if another config owns exponents.csv."""
    input:
        tables=plan_inputs("join"),
    output:
        joined=add_to_report("results/exponents{suffix}.csv", "exponents", experiment="all"),
        manifest="results/.manifests/join/exponents{suffix}.json",
    log:
        "results/logs/join/exponents{suffix}.log",
    benchmark:
        "results/timings/join/exponents{suffix}.tsv"
    localrule: True
    conda:
        select_environment("envs/tables.yaml")
    resources:
        mem_mb=600,
        local_jobs=1,
    params:
        job_params=locate_job_params("join/exponents{suffix}"),
    shell:
        build_command("join", inputs="tables", outputs="joined manifest")


rule summarize:
    """Draw every slope beside its prediction."""
    input:
        plan_inputs("summarize"),
        joined="results/exponents{suffix}.csv",
    output:
        figures=[
            "figures/summary{suffix}.pdf",
            "figures/summary{suffix}.svg",
            add_to_report("figures/summary{suffix}.png", "summary", experiment="all"),
        ],
        manifest="results/.manifests/summarize/summary{suffix}.json",
    log:
        "results/logs/summarize/summary{suffix}.log",
    benchmark:
        "results/timings/summarize/summary{suffix}.tsv"
    localrule: True
    conda:
        select_environment("envs/plot.yaml")
    resources:
        mem_mb=800,
        local_jobs=1,
    params:
        job_params=locate_job_params("summarize/summary{suffix}"),
    shell:
        build_command("summarize", inputs="joined", outputs="figures manifest")
