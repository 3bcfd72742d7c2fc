# Stored by the second release (commit 788c991), as of 10:00. Never regenerate this file.
deadline:
- lastTransitionTime: "2025-03-01T09:54:00Z"
  message: soon
  observedGeneration: 1
  reason: Pending
  status: "False"
  type: A
- lastTransitionTime: "2025-03-01T09:54:00Z"
  message: 'A: soon'
  observedGeneration: 1
  reason: Pending
  status: "True"
  type: Progressing
- lastTransitionTime: "2025-03-01T08:54:00Z"
  message: ""
  observedGeneration: 1
  reason: AsExpected
  status: "False"
  type: Degraded
grace:
- lastTransitionTime: "2025-03-01T09:59:00Z"
  message: down
  observedGeneration: 1
  reason: ReconcileError
  status: "False"
  type: A
- lastTransitionTime: "2025-03-01T08:59:00Z"
  message: ""
  observedGeneration: 1
  reason: AsExpected
  status: "False"
  type: Progressing
- lastTransitionTime: "2025-03-01T08:59:00Z"
  message: 'Pending, within the grace period: A: down'
  observedGeneration: 1
  reason: AsExpected
  status: "False"
  type: Degraded
grace after a wait:
- lastTransitionTime: "2025-03-01T09:51:00Z"
  message: down
  observedGeneration: 1
  reason: ReconcileError
  status: "False"
  type: A
- lastTransitionTime: "2025-03-01T09:59:00Z"
  message: ""
  observedGeneration: 1
  reason: AsExpected
  status: "False"
  type: Progressing
- lastTransitionTime: "2025-03-01T08:51:00Z"
  message: 'Pending, within the grace period: A: down'
  observedGeneration: 1
  reason: AsExpected
  status: "False"
  type: Degraded
past the deadline:
- lastTransitionTime: "2025-03-01T09:48:00Z"
  message: soon
  observedGeneration: 1
  reason: Pending
  status: "False"
  type: A
- lastTransitionTime: "2025-03-01T09:58:00Z"
  message: ""
  observedGeneration: 1
  reason: AsExpected
  status: "False"
  type: Progressing
- lastTransitionTime: "2025-03-01T09:58:00Z"
  message: 'A: soon (past its deadline; waiting since 2025-03-01T09:48:00Z)'
  observedGeneration: 1
  reason: Pending
  status: "True"
  type: Degraded
recovery:
- lastTransitionTime: "2025-03-01T09:59:30Z"
  message: ""
  observedGeneration: 1
  reason: AsExpected
  status: "True"
  type: A
- lastTransitionTime: "2025-03-01T08:54:30Z"
  message: ""
  observedGeneration: 1
  reason: AsExpected
  status: "False"
  type: Progressing
- lastTransitionTime: "2025-03-01T09:56:30Z"
  message: 'Recovering from: A: down'
  observedGeneration: 1
  reason: ReconcileError
  status: "True"
  type: Degraded
recovery into a wait:
- lastTransitionTime: "2025-03-01T09:39:30Z"
  message: soon
  observedGeneration: 1
  reason: Pending
  status: "False"
  type: A
- lastTransitionTime: "2025-03-01T09:59:30Z"
  message: 'A: soon'
  observedGeneration: 1
  reason: Pending
  status: "True"
  type: Progressing
- lastTransitionTime: "2025-03-01T09:41:30Z"
  message: 'Recovering from: A: down'
  observedGeneration: 1
  reason: ReconcileError
  status: "True"
  type: Degraded
unknown after a failure:
- lastTransitionTime: "2025-03-01T09:59:00Z"
  message: no view
  observedGeneration: 1
  reason: ObservationFailed
  status: Unknown
  type: A
- lastTransitionTime: "2025-03-01T08:54:00Z"
  message: ""
  observedGeneration: 1
  reason: AsExpected
  status: "False"
  type: Progressing
- lastTransitionTime: "2025-03-01T09:56:00Z"
  message: 'A: no view (last seen failing)'
  observedGeneration: 1
  reason: ReconcileError
  status: "True"
  type: Degraded
