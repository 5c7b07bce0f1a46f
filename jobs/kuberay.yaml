# A campaign's round as a RayJob, every six hours. It needs KubeRay 1.6 or later, where RayCronJob is in alpha.
# Set the image (see Dockerfile), the campaign's URL, and a service account that may use the bucket.
apiVersion: ray.io/v1
kind: RayCronJob
metadata:
  name: rayal-round
spec:
  schedule: "0 */6 * * *"
  jobTemplate:
    entrypoint: rayal round s3://BUCKET/campaign
    shutdownAfterJobFinishes: true
    ttlSecondsAfterFinished: 60
    activeDeadlineSeconds: 18000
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
                image: &image REGISTRY/rayal:0.1.0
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
