# One round of a campaign as a RayJob, for KubeRay 1.6 or later. schedule.yaml runs it every six hours.
# Set the image (see Dockerfile) and the campaign's URL, and create the service account `rayal`, which may use the bucket.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: rayal-round
spec:
  entrypoint: rayal round s3://BUCKET/campaign
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 60
  activeDeadlineSeconds: 18000 # five hours, so that a round has ended before schedule.yaml replaces it
  rayClusterSpec:
    rayVersion: "2.61.0"
    enableInTreeAutoscaling: true # a round that only waits starts no worker
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"
        disable-usage-stats: "true"
      template:
        spec:
          serviceAccountName: rayal
          containers:
            - name: head
              image: &image REGISTRY/rayal:TAG
              env:
                - { name: RAY_JOB_START_TIMEOUT_SECONDS, value: "1800" }
              resources:
                limits: { cpu: "2", memory: 8Gi }
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 20
        rayStartParams: {}
        template:
          spec:
            serviceAccountName: rayal
            containers:
              - name: worker
                image: *image
                resources:
                  limits: { cpu: "8", memory: 12Gi }
