package reconciletest

// Check names one of the things that [Audit] asks of a reconciler.
type Check string

// The checks.
const (
	// Settles asks that the reconciler comes to rest, and that a repeated pass changes nothing.
	Settles Check = "Settles"
	// ShowsTrouble asks that the status shows trouble once a request has failed for ten minutes.
	ShowsTrouble Check = "ShowsTrouble"
	// IgnoresRequestIDs asks that errors which differ only in a request id cause no hot loop.
	IgnoresRequestIDs Check = "IgnoresRequestIDs"
	// Recovers asks that the reconciler retries unaided, and that all trouble clears once the fault is gone.
	// A conflict, a failed write of the status and a dependency that comes late are such faults too.
	Recovers Check = "Recovers"
	// AcknowledgesGeneration asks that an observedGeneration follows metadata.generation.
	AcknowledgesGeneration Check = "AcknowledgesGeneration"
	// PassesLint asks that no status that the reconciler writes has an error-level lint finding.
	PassesLint Check = "PassesLint"
	// DoesNotPanic asks that no pass panics, even when a request fails.
	DoesNotPanic Check = "DoesNotPanic"
	// UsesSimulatedClock asks that no Merger or requeue timer runs on the wall clock.
	UsesSimulatedClock Check = "UsesSimulatedClock"
	// SurvivesCrash asks that the status ends as usual, whichever write the process dies after.
	// The Request is that write, or a call of a Service.
	SurvivesCrash Check = "SurvivesCrash"
	// SurvivesStaleRead asks the same when a pass reads the object as it was before a write, or misses a new child.
	// The Request is that write, or the get of the child.
	SurvivesStaleRead Check = "SurvivesStaleRead"
	// CleansUp asks that a deleted object goes away, even after a crash or a fault, that it leaves nothing behind,
	// and that the status shows a clean-up that fails.
	CleansUp Check = "CleansUp"
	// ShowsLostPods asks that the status stops saying that all is well once a child has had no pods for ten minutes.
	// The Request is a get of that child.
	ShowsLostPods Check = "ShowsLostPods"
	// ToleratesReplacedPod asks that a pod which is replaced within a minute raises no Degraded or Stalled.
	// The Request is a get of its workload.
	ToleratesReplacedPod Check = "ToleratesReplacedPod"
	// ShowsStalledRollOut asks that an edit does not read as done while its new pods are not ready.
	// The Request is a get of their workload.
	ShowsStalledRollOut Check = "ShowsStalledRollOut"
	// ReplacesChild asks that a deleted child comes back, or that the status says that it is gone.
	// The Request is a get of that child.
	ReplacesChild Check = "ReplacesChild"
	// KeepsOtherConditions asks that another controller's condition survives. The Request is the write that loses it.
	KeepsOtherConditions Check = "KeepsOtherConditions"
	// KeepsSecrets asks that no value of a Secret reaches a status or an event. The Request is a get of the Secret.
	KeepsSecrets Check = "KeepsSecrets"
	// NamesRightCause asks that a server error is not reported as something that does not exist.
	NamesRightCause Check = "NamesRightCause"
	// KeepsOrder asks that no list or message is written in the order of a Go map, or of a list from a cache.
	KeepsOrder Check = "KeepsOrder"
)
