# condkit status v1
conditions:
  - type: DatabaseReady
    status: "False"
    reason: Timeout
    message: no answer
    lastTransitionTime: <time>
  - type: Ready
    status: "False"
    reason: Timeout
    message: 'DatabaseReady: no answer'
    lastTransitionTime: <time>
  - type: Reconciling
    status: "False"
    reason: AsExpected
    message: Stopped while Stalled is True
    lastTransitionTime: <time>
  - type: Stalled
    status: "True"
    reason: Timeout
    message: 'DatabaseReady: no answer'
    lastTransitionTime: <time>
