apiVersion: v1
kind: List
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata:
    name: dns
  status:
    conditions:
    - {type: Available, status: "True", reason: AsExpected, lastTransitionTime: "2025-02-01T08:00:00Z"}
    - {type: Progressing, status: "False", reason: AsExpected, lastTransitionTime: "2025-02-01T08:00:00Z"}
    - {type: Degraded, status: "False", reason: AsExpected, lastTransitionTime: "2025-02-01T08:00:00Z"}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata:
    name: cloud-credential
  status:
    conditions:
    - {type: Available, status: "True", lastTransitionTime: "2025-02-01T08:00:00Z"}
    - {type: Degraded, status: "False", reason: AsExpected, lastTransitionTime: "2025-02-01T08:00:00Z"}
    - type: Progressing
      status: "True"
      reason: Reconciling
      message: 4 of 7 provisioned, 0 reporting errors
      lastTransitionTime: "2025-02-28T15:00:00Z"
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata:
    name: ingress
  status:
    conditions:
    - type: Available
      status: "False"
      reason: Unschedulable
      message: "no node fits the router’s pods: 3 have an untolerated taint"
      lastTransitionTime: "2025-03-01T09:35:00Z"
    - {type: Progressing, status: "False", reason: AsExpected, lastTransitionTime: "2025-02-01T08:00:00Z"}
    - {type: Degraded, status: "False", reason: AsExpected, lastTransitionTime: "2025-02-01T08:00:00Z"}
