executor: slurm
jobs: 200
# The most table and figure jobs that run at once on the login node.
local-cores: 2
latency-wait: 60
# Each retry asks for twice the memory and time.
retries: 2
# A failed case does not stop the others.
keep-going: true

# Give your account and partition here, or on the command line (see docs/running.md).
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
