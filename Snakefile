# generate -> train -> evaluate -> aggregate -> fit -> plot, for each experiment of config.yaml.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "scripts"))


include: "workflow/rules/common.smk"
include: "workflow/rules/cases.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/checks.smk"


report: "workflow/report/workflow.rst"


rule all:
    default_target: True
    input:
        figures=lambda wildcards: expand("figures/{name}.pdf", name=RUN.default_names),
        joined=lambda wildcards: PLANNER.list_joined_outputs(),


onstart:
    start_run()


onsuccess:
    CONSOLE.has_succeeded = True


onerror:
    CONSOLE.has_succeeded = False
