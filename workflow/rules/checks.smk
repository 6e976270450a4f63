# Targets without output files: plan, verify and reference.


rule plan:
    """List the figures with their cases, and the time and memory that they still need."""
    localrule: True


rule verify:
    """Compare this run with the published reference."""
    input:
        exponents=plan_inputs("verify"),
    log:
        "results/logs/verify/run.log",
    localrule: True
    conda:
        select_environment("envs/tables.yaml")
    resources:
        mem_mb=600,
        local_jobs=1,
    params:
        job_params=locate_job_params("verify/run"),
    shell:
        build_command("verify", inputs="exponents")


rule reference:
    """Publish the default run. The copies are not outputs, so Snakemake never deletes them."""
    input:
        files=plan_inputs("reference", "publish", part="default"),
    log:
        "results/logs/publish/default.log",
    localrule: True
    conda:
        select_environment("envs/tables.yaml")
    resources:
        mem_mb=600,
        local_jobs=1,
    params:
        job_params=locate_job_params("publish/default"),
    shell:
        build_command("publish", inputs="files")


use rule reference as reference_optional with:
    input:
        files=plan_inputs("reference_optional", "publish", part="optional"),
    log:
        "results/logs/publish/optional.log",
    params:
        job_params=locate_job_params("publish/optional"),
