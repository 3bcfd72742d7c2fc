# condkit status v1
conditions:
  - type: Failure
    status: "True"
    reason: TaskFailed
    message: 'Successful: task ''create database'' failed: disk full'
    lastTransitionTime: <time>
  - type: Running
    status: "True"
    reason: Pending
    message: a run is under way
    lastTransitionTime: <time>
  - type: Successful
    status: "False"
    reason: TaskFailed
    message: 'task ''create database'' failed: disk full'
    lastTransitionTime: <time>
    ansibleResult:
      failures: 1
      ok: 3
