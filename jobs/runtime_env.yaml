# For a cluster whose nodes do not have rayal. From the repository's root:
#   ray job submit --runtime-env jobs/runtime_env.yaml -- python jobs/select_batch.py --pool s3://...
# pip takes the CUDA build of torch, which is 3 GB on each node. The Dockerfile's image does without it.
# Put no secret here: Ray shows a job's environment in its dashboard.
# constraints.txt is not used: it pins Ray, and pip must leave the cluster's own release in place.
working_dir: .
excludes: [docs, tests, benchmarks]
pip:
  - rayal[s3,gcs,teacher] @ file://${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}
config:
  # Ray fails a job that has not started after 900 seconds. Start the head with RAY_JOB_START_TIMEOUT_SECONDS=1800.
  setup_timeout_seconds: 1800
