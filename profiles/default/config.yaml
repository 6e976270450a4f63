# Snakemake applies this profile to every run of the workflow.

# A run that was killed resumes with the same command. The workflow takes a lock of its own,
# which ends with the process, in place of the one that would need `--unlock`.
rerun-incomplete: true
nolock: true

# The default scheduler starts a solver process for every decision.
scheduler: greedy
