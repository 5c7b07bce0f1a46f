# Runs kuberay.yaml every six hours. This is a plain CronJob, since a default KubeRay ignores a RayCronJob.
#   kubectl create configmap rayal-round --from-file jobs/kuberay.yaml
#   kubectl apply -f jobs/schedule.yaml
apiVersion: batch/v1
kind: CronJob
metadata:
  name: rayal-schedule
spec:
  schedule: "0 */6 * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 1800 # a round that started later could still be at work when the next replaces it
  jobTemplate:
    spec:
      backoffLimit: 3
      activeDeadlineSeconds: 900
      template:
        spec:
          serviceAccountName: rayal-schedule
          restartPolicy: Never
          containers:
            - name: kubectl
              image: registry.k8s.io/kubectl:v1.34.1 # choose one within a minor release of your cluster
              # This deletes the last round's RayJob, if there is one, and creates the next.
              args: [replace, --force, --filename, /round/kuberay.yaml]
              volumeMounts: [{ name: round, mountPath: /round }]
          volumes: [{ name: round, configMap: { name: rayal-round } }]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rayal-schedule
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rayal-schedule
rules:
  - { apiGroups: [ray.io], resources: [rayjobs], verbs: [create, get, list, watch] }
  - { apiGroups: [ray.io], resources: [rayjobs], resourceNames: [rayal-round], verbs: [delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rayal-schedule
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: rayal-schedule }
subjects: [{ kind: ServiceAccount, name: rayal-schedule }]
