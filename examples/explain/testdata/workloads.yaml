apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop, generation: 2}
  spec:
    replicas: 1
    selector: {matchLabels: {app: web}}
  status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-5d9c7b-x2x4k
    namespace: shop
    labels: {app: web, pod-template-hash: 5d9c7b}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d9c7b, controller: true}]
  spec:
    nodeName: a
    containers: [{name: server, image: registry.example.com/web:2}]
  status:
    phase: Running
    containerStatuses:
    - name: server
      restartCount: 4
      state: {waiting: {reason: CrashLoopBackOff}}
      lastState: {terminated: {exitCode: 3, reason: Error, message: DATABASE_URL is not set}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, namespace: shop, generation: 1}
  spec:
    selector: {matchLabels: {app: db}}
  status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: db-0, namespace: shop, labels: {app: db}}
  spec:
    volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
      message: "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims."
      lastTransitionTime: "2025-03-01T09:00:00Z"
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data-db-0, namespace: shop}
  status: {phase: Pending}
- apiVersion: v1
  kind: Event
  metadata: {name: data-db-0.1, namespace: shop}
  involvedObject: {kind: PersistentVolumeClaim, name: data-db-0, namespace: shop}
  type: Warning
  reason: ProvisioningFailed
  message: storageclass.storage.k8s.io "fast" not found
  lastTimestamp: "2025-03-01T09:59:00Z"
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: settings, namespace: shop}
