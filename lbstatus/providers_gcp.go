package lbstatus

import "github.com/condkit/condkit/reasons"

// gcp is the cloud provider, and ingress-gce with its controllers for Ingresses and Services.
var gcp = provider{
	errors: patterns{
		reasons.AddressUnavailable: {"IP_SPACE_EXHAUSTED*", "IP space of"},
		reasons.AddressConflict: {
			"IP_IN_USE_BY_ANOTHER_RESOURCE", "IP address is in-use", "is already being used by another resource",
		},
		reasons.LoadBalancerPortsError:    {"multiple protocols are not supported", "only TCP and UDP are supported"},
		reasons.LoadBalancerMisconfigured: {"Invalid value for field"},
	},
	wording: patterns{
		reasons.LoadBalancerMisconfigured: {
			"neither static nor assigned", "network tier", "does not have the expected IP",
			"does not have the expected address type", "IP mismatch", "ipCollection mismatch",
			"IPv6 ranges, required for", "no node tags supplied", "no ports specified", "strong session affinity",
			"invalid ingress spec", "invalid internal ingress https config",
			"doesn't translate to an existing static IP",
		},
	},
	events: map[string]role{
		"ADD":                        {kind: progress},
		"Sync":                       {kind: progress}, // ingress-nginx sends it too
		"SyncLoadBalancerSuccessful": {kind: success},

		"AllowlistingRequired":     {kind: failure, reason: reasons.PolicyDenied},
		"EnableStrongAffinity":     {kind: failure, reason: reasons.PolicyDenied},
		"Translate":                misconfigured,
		"WillNotConfigureFrontend": misconfigured,
		"NoForwardingRuleRef":      misconfigured,

		"XPN":                                 {kind: advisory},
		"LoadBalancerManualChange":            {kind: advisory},
		"ILBOptionsIgnored":                   {kind: advisory},
		"UnsupportedConfiguration":            {kind: advisory},
		"ConflictingConfiguration":            {kind: advisory},
		"IPCollectionV6Error":                 {kind: advisory},
		"L4LBConfigNotFound":                  {kind: advisory},
		"L4LBConfigFetchFailed":               {kind: advisory},
		"L4LBConfigInvalidMode":               {kind: advisory},
		"L4LBConfigAnnotationRemoved":         {kind: advisory},
		"UnexpectedlyRemovedFinalizer":        {kind: advisory},
		"CanNotMigrateTargetPoolToRBS":        {kind: advisory},
		"TargetPoolRaceWithRBS":               {kind: advisory},
		"THCAnnotationWithoutFlag":            {kind: advisory},
		"THCAnnotationWithoutNEG":             {kind: advisory},
		"BackendConfigOverridesTHC":           {kind: advisory},
		"IgnoreZonePreprovisioningAnnotation": {kind: advisory},
		"NoSourceRangesForIPFamily":           {kind: advisory},
		"ForwardingRulesLimitExceeded":        {kind: advisory},
		"NoHTTPHealthChecks":                  {kind: advisory},
		"PortCollision":                       {kind: advisory},
		"EnterDegradedMode":                   {kind: advisory},
	},
}
