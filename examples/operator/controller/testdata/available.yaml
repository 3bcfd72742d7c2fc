# condkit status v1
conditions:
  - type: APIHealthy
    status: "True"
    reason: AsExpected
    observedGeneration: 1
    lastTransitionTime: <time>
  - type: Available
    status: "True"
    reason: AsExpected
    observedGeneration: 1
    lastTransitionTime: <time>
  - type: Degraded
    status: "False"
    reason: AsExpected
    observedGeneration: 1
    lastTransitionTime: <time>
  - type: LoadBalancerReady
    status: "True"
    reason: AsExpected
    observedGeneration: 1
    lastTransitionTime: <time>
  - type: Progressing
    status: "False"
    reason: AsExpected
    observedGeneration: 1
    lastTransitionTime: <time>
  - type: Reconciled
    status: "True"
    reason: AsExpected
    observedGeneration: 1
    lastTransitionTime: <time>
  - type: RouteAdmitted
    status: "True"
    reason: AsExpected
    observedGeneration: 1
    lastTransitionTime: <time>
host: "127.0.0.1"
observedGeneration: 1
