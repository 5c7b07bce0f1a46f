# An autoscaling cluster on AWS. See docs/guide/cluster.md before `ray up cluster.yaml`.
cluster_name: rayal
max_workers: 20
idle_timeout_minutes: 5
auth_mode: token

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

# The image has Ray and Python at the versions that rayal pins.
docker:
  image: rayproject/ray:2.61.0-py311-cpu
  container_name: ray
  pull_before_run: true

head_node_type: head
available_node_types:
  head:
    resources: { CPU: 0 } # the head only drives, so that every task lands on a worker
    node_config:
      InstanceType: m6i.large
      # EC2 looks this up in any region. It has Docker, and an NVIDIA driver that is new enough for CUDA 13.
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      IamInstanceProfile: { Name: rayal-head }
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: { VolumeSize: 140, VolumeType: gp3 }
  cpu:
    min_workers: 0
    max_workers: 20
    resources: { CPU: 16 }
    node_config:
      InstanceType: c6i.4xlarge
      ImageId: *image
      InstanceMarketOptions: { MarketType: spot }
      BlockDeviceMappings: *disk
      IamInstanceProfile: &profile { Name: rayal-node }
  gpu: # optional: it starts only for --device cuda, or a custom model that asks for a GPU
    min_workers: 0
    max_workers: 2
    resources: { CPU: 4, GPU: 1 }
    docker:
      worker_image: rayproject/ray:2.61.0-py311-cu130
    worker_setup_commands: [sh /tmp/rayal/install.sh cu130]
    node_config:
      InstanceType: g6.xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
      IamInstanceProfile: *profile

# Run `make wheel` first. Only a folder is mounted, since a container would not see changes to a mounted file.
file_mounts:
  /tmp/rayal: dist

# Keep all three keys. Ray fills in a missing one with its own commands, which install versions that break s3fs.
setup_commands: []
head_setup_commands: [sh /tmp/rayal/install.sh cpu]
worker_setup_commands: [sh /tmp/rayal/install.sh cpu]

# Ray's default commands open the dashboard on 0.0.0.0. Here it is on loopback: reach it with `ray dashboard`.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_JOB_START_TIMEOUT_SECONDS=1800 ray start --head --port=6379 --object-manager-port=8076
    --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076 --disable-usage-stats
