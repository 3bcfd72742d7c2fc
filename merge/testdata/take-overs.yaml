# Stored by the first and second releases in generated stories, with the observations of their last pass. Never regenerate this file.
first release, story 105:
  now: "2025-03-01T10:55:10Z"
  generation: 1
  first: {type: Ready, grace: 0s}
  negative: {grace: 10m0s, recovery: 0s}
  leaves:
  - {deadline: 30s, keep: 0s, blocked: false}
  observed:
  - {"type": "A", "status": "False", "reason": "Pending", "message": "soon"}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:54:00Z", "reason": "Pending", "message": "soon"}
  - {"type": "Ready", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:54:00Z", "reason": "Pending", "message": "A: soon (past its deadline; waiting since 2025-03-01T10:54:00Z)"}
  - {"type": "Reconciling", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:54:30Z", "reason": "AsExpected", "message": ""}
  - {"type": "Stalled", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:29:00Z", "reason": "AsExpected", "message": "Pending, within the grace period: A: soon (past its deadline; waiting since 2025-03-01T10:54:00Z)"}
first release, story 115:
  now: "2025-03-01T10:05:32Z"
  generation: 3
  first: {type: Available, grace: 1m0s}
  negative: {grace: 2m0s, recovery: 1m0s}
  leaves:
  - {deadline: 30s, keep: 30s, blocked: false}
  observed:
  - {"type": "A", "status": "False", "reason": "Pending", "message": "soon"}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:04:21Z", "reason": "Pending", "message": "soon"}
  - {"type": "Available", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:05:21Z", "reason": "Pending", "message": "A: soon (past its deadline; waiting since 2025-03-01T10:04:21Z)"}
  - {"type": "Progressing", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:04:51Z", "reason": "AsExpected", "message": ""}
  - {"type": "Degraded", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:01:21Z", "reason": "AsExpected", "message": "Pending, within the grace period: A: soon (past its deadline; waiting since 2025-03-01T10:04:21Z)"}
second release, story 0:
  now: "2025-03-01T10:35:58Z"
  generation: 1
  first: {type: Ready, grace: 0s}
  negative: {grace: 10m0s, recovery: 0s}
  leaves:
  - {deadline: 120s, keep: 30s, blocked: false}
  - {deadline: 600s, keep: 0s, blocked: false}
  observed:
  - {"type": "A", "status": "False", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "True", "reason": "AsExpected", "message": ""}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:34:28Z", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:34:28Z", "reason": "AsExpected", "message": ""}
  - {"type": "Ready", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "Pending", "message": "A: soon"}
  - {"type": "Reconciling", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:02:00Z", "reason": "AsExpected", "message": "Stopped while Stalled is True"}
  - {"type": "Stalled", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:02:00Z", "reason": "ReconcileError", "message": "Recovering from: A: broke"}
second release, story 70:
  now: "2025-03-01T10:34:30Z"
  generation: 2
  first: {type: Available, grace: 1m0s}
  negative: {grace: 2m0s, recovery: 1m0s}
  leaves:
  - {deadline: 120s, keep: 30s, blocked: false}
  - {deadline: 120s, keep: 0s, blocked: false}
  observed:
  - {"type": "A", "status": "False", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "False", "reason": "ReconcileError", "message": "broke"}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:08:00Z", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "False", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:34:10Z", "reason": "ReconcileError", "message": "broke"}
  - {"type": "Available", "status": "False", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "ReconcileError", "message": "B: broke\nA: soon"}
  - {"type": "Progressing", "status": "True", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:34:10Z", "reason": "Pending", "message": "A: soon"}
  - {"type": "Degraded", "status": "True", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:06:00Z", "reason": "ReconcileError", "message": "B: broke"}
second release, story 394:
  now: "2025-03-01T10:26:11Z"
  generation: 1
  first: {type: Available, grace: 1m0s}
  negative: {grace: 2m0s, recovery: 1m0s}
  leaves:
  - {deadline: 600s, keep: 0s, blocked: false}
  observed:
  - {"type": "A", "status": "True", "reason": "AsExpected", "message": ""}
  stored:
  - {"type": "A", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:25:53Z", "reason": "AsExpected", "message": ""}
  - {"type": "Available", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:25:52Z", "reason": "ReconcileError", "message": "Recovering from: A: broke"}
  - {"type": "Progressing", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:00:17Z", "reason": "AsExpected", "message": ""}
  - {"type": "Degraded", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:02:17Z", "reason": "ReconcileError", "message": "Recovering from: A: broke"}
second release, story 500:
  now: "2025-03-01T11:17:04Z"
  generation: 2
  first: {type: Available, grace: 0s}
  negative: {grace: 10m0s, recovery: 2m0s}
  leaves:
  - {deadline: 0s, keep: 0s, blocked: false}
  - {deadline: 0s, keep: 0s, blocked: true}
  observed:
  - {"type": "A", "status": "False", "reason": "Pending", "message": "soon"}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T11:16:47Z", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "Unknown", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T11:16:47Z", "reason": "Blocked", "message": "not checked, because A is unhealthy"}
  - {"type": "Available", "status": "False", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:25:00Z", "reason": "Blocked", "message": "B: not checked, because A is unhealthy\nA: soon"}
  - {"type": "Progressing", "status": "True", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T11:16:47Z", "reason": "Pending", "message": "A: soon"}
  - {"type": "Degraded", "status": "True", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:35:00Z", "reason": "ReconcileError", "message": "B: not checked, because A is unhealthy (last seen failing)"}
second release, story 574:
  now: "2025-03-01T10:01:01Z"
  generation: 1
  first: {type: Ready, grace: 0s}
  negative: {grace: 30s, recovery: 0s}
  leaves:
  - {deadline: 0s, keep: 0s, blocked: false}
  observed:
  - {"type": "A", "status": "True", "reason": "AsExpected", "message": ""}
  stored:
  - {"type": "A", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:01:00Z", "reason": "AsExpected", "message": ""}
  - {"type": "Ready", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:01:00Z", "reason": "AsExpected", "message": ""}
  - {"type": "Reconciling", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "AsExpected", "message": "Stopped while Stalled is True"}
  - {"type": "Stalled", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:00:50Z", "reason": "ReconcileError", "message": "Recovering from: A: broke"}
second release, story 788:
  now: "2025-03-01T10:06:54Z"
  generation: 1
  first: {type: Available, grace: 10m0s}
  negative: {grace: 10m0s, recovery: 30s}
  leaves:
  - {deadline: 120s, keep: 0s, blocked: false}
  - {deadline: 120s, keep: 0s, blocked: true}
  observed:
  - {"type": "A", "status": "False", "reason": "Pending", "message": "soon"}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:05:44Z", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "Unknown", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:05:44Z", "reason": "Blocked", "message": "not checked, because A is unhealthy"}
  - {"type": "Available", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "AsExpected", "message": "Pending, within the grace period: B: not checked, because A is unhealthy\nA: soon"}
  - {"type": "Progressing", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:05:44Z", "reason": "Pending", "message": "A: soon"}
  - {"type": "Degraded", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:02:17Z", "reason": "ReconcileError", "message": "B: not checked, because A is unhealthy (last seen failing)"}
second release, story 898:
  now: "2025-03-01T10:26:38Z"
  generation: 3
  first: {type: Available, grace: 1m0s}
  negative: {grace: 2m0s, recovery: 1m0s}
  leaves:
  - {deadline: 600s, keep: 30s, blocked: false}
  observed:
  - {"type": "A", "status": "True", "reason": "AsExpected", "message": ""}
  stored:
  - {"type": "A", "status": "True", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:25:58Z", "reason": "AsExpected", "message": ""}
  - {"type": "Available", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:25:41Z", "reason": "Pending", "message": "Recovering from: A: soon"}
  - {"type": "Progressing", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:25:58Z", "reason": "AsExpected", "message": ""}
  - {"type": "Degraded", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:26:21Z", "reason": "AsExpected", "message": ""}
second release, story 1000:
  now: "2025-03-01T10:53:18Z"
  generation: 1
  first: {type: Ready, grace: 0s}
  negative: {grace: 2m0s, recovery: 0s}
  leaves:
  - {deadline: 30s, keep: 0s, blocked: false}
  - {deadline: 30s, keep: 0s, blocked: true}
  observed:
  - {"type": "A", "status": "Unknown", "reason": "ObservationFailed", "message": "blind"}
  - {"type": "B", "status": "False", "reason": "Pending", "message": "soon"}
  stored:
  - {"type": "A", "status": "Unknown", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:52:58Z", "reason": "ObservationFailed", "message": "blind"}
  - {"type": "B", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:51:28Z", "reason": "Pending", "message": "soon"}
  - {"type": "Ready", "status": "Unknown", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:52:58Z", "reason": "ObservationFailed", "message": "A: blind"}
  - {"type": "Reconciling", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:52:58Z", "reason": "ObservationFailed", "message": "A: blind"}
  - {"type": "Stalled", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:52:58Z", "reason": "AsExpected", "message": ""}
second release, story 1211:
  now: "2025-03-01T10:05:14Z"
  generation: 3
  first: {type: Ready, grace: 0s}
  negative: {grace: 10m0s, recovery: 0s}
  leaves:
  - {deadline: 120s, keep: 120s, blocked: false}
  - {deadline: 120s, keep: 0s, blocked: false}
  observed:
  - {"type": "A", "status": "False", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "False", "reason": "Pending", "message": "soon"}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:04:54Z", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:00:54Z", "reason": "Pending", "message": "soon"}
  - {"type": "Ready", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:00:20Z", "reason": "Pending", "message": "A: soon\nB: soon"}
  - {"type": "Reconciling", "status": "True", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:04:54Z", "reason": "Pending", "message": "A: soon\nB: soon"}
  - {"type": "Stalled", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "AsExpected", "message": ""}
second release, story 1529:
  now: "2025-03-01T10:27:20Z"
  generation: 1
  first: {type: Available, grace: 0s}
  negative: {grace: 10m0s, recovery: 30s}
  leaves:
  - {deadline: 0s, keep: 0s, blocked: false}
  - {deadline: 0s, keep: 0s, blocked: true}
  observed:
  - {"type": "A", "status": "False", "reason": "Timeout", "message": "late"}
  - {"type": "B", "status": "False", "reason": "ReconcileError", "message": "broke"}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:01:10Z", "reason": "Timeout", "message": "late"}
  - {"type": "B", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:26:10Z", "reason": "ReconcileError", "message": "broke"}
  - {"type": "Available", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:01:10Z", "reason": "Timeout", "message": "A: late"}
  - {"type": "Progressing", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:26:10Z", "reason": "AsExpected", "message": ""}
  - {"type": "Degraded", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "AsExpected", "message": "Pending, within the grace period: A: late"}
second release, story 1743:
  now: "2025-03-01T10:27:04Z"
  generation: 2
  first: {type: Available, grace: 1m0s}
  negative: {grace: 2m0s, recovery: 1m0s}
  leaves:
  - {deadline: 600s, keep: 0s, blocked: false}
  - {deadline: 120s, keep: 0s, blocked: true}
  observed: []
  stored:
  - {"type": "A", "status": "True", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:25:37Z", "reason": "AsExpected", "message": ""}
  - {"type": "B", "status": "Unknown", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "ObservationFailed", "message": "blind"}
  - {"type": "Available", "status": "Unknown", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:25:37Z", "reason": "ObservationFailed", "message": "B: blind"}
  - {"type": "Progressing", "status": "True", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:25:37Z", "reason": "ObservationFailed", "message": "B: blind"}
  - {"type": "Degraded", "status": "False", "observedGeneration": 2, "lastTransitionTime": "2025-03-01T10:26:37Z", "reason": "AsExpected", "message": ""}
second release, story 2616:
  now: "2025-03-01T10:36:51Z"
  generation: 4
  first: {type: Ready, grace: 0s}
  negative: {grace: 10m0s, recovery: 0s}
  leaves:
  - {deadline: 600s, keep: 0s, blocked: false}
  - {deadline: 600s, keep: 0s, blocked: true}
  observed:
  - {"type": "A", "status": "False", "reason": "ReconcileError", "message": "broke"}
  - {"type": "B", "status": "True", "reason": "AsExpected", "message": ""}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 4, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "ReconcileError", "message": "broke"}
  - {"type": "B", "status": "True", "observedGeneration": 4, "lastTransitionTime": "2025-03-01T10:35:41Z", "reason": "AsExpected", "message": ""}
  - {"type": "Ready", "status": "False", "observedGeneration": 4, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "ReconcileError", "message": "A: broke"}
  - {"type": "Reconciling", "status": "False", "observedGeneration": 4, "lastTransitionTime": "2025-03-01T10:30:31Z", "reason": "AsExpected", "message": ""}
  - {"type": "Stalled", "status": "False", "observedGeneration": 3, "lastTransitionTime": "2025-03-01T10:29:21Z", "reason": "AsExpected", "message": "Pending, within the grace period: A: broke"}
second release, story 3956:
  now: "2025-03-01T10:25:02Z"
  generation: 1
  first: {type: Available, grace: 30s}
  negative: {grace: 0s, recovery: 0s}
  leaves:
  - {deadline: 120s, keep: 0s, blocked: false}
  - {deadline: 600s, keep: 120s, blocked: false}
  observed:
  - {"type": "A", "status": "False", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "False", "reason": "Pending", "message": "soon"}
  stored:
  - {"type": "A", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:25:01Z", "reason": "Pending", "message": "soon"}
  - {"type": "B", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "Pending", "message": "soon"}
  - {"type": "Available", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:00:00Z", "reason": "Pending", "message": "A: soon\nB: soon"}
  - {"type": "Progressing", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:25:01Z", "reason": "Pending", "message": "A: soon\nB: soon"}
  - {"type": "Degraded", "status": "False", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:25:01Z", "reason": "AsExpected", "message": ""}
second release, story 3990:
  now: "2025-03-01T10:35:21Z"
  generation: 1
  first: {type: Available, grace: 2m0s}
  negative: {grace: 10m0s, recovery: 0s}
  leaves:
  - {deadline: 120s, keep: 0s, blocked: false}
  observed:
  - {"type": "A", "status": "Unknown", "reason": "ObservationFailed", "message": "blind"}
  stored:
  - {"type": "A", "status": "Unknown", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:35:01Z", "reason": "ObservationFailed", "message": "blind"}
  - {"type": "Available", "status": "Unknown", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:35:01Z", "reason": "ObservationFailed", "message": "A: blind"}
  - {"type": "Progressing", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:35:01Z", "reason": "ObservationFailed", "message": "A: blind"}
  - {"type": "Degraded", "status": "True", "observedGeneration": 1, "lastTransitionTime": "2025-03-01T10:31:17Z", "reason": "Pending", "message": "Recovering from: A: soon (past its deadline; waiting since 2025-03-01T10:33:17Z)"}
