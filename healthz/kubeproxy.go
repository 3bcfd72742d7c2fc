package healthz

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const proxyIsBehind = "kube-proxy is late in updating its rules"

// proxyAnswer holds the fields of both of kube-proxy's answers.
type proxyAnswer struct {
	// From its own /healthz and /livez. Older versions send only the times, or those and NodeEligible.
	LastUpdated, CurrentTime string
	NodeEligible, Healthy    *bool
	Status                   map[string]struct{ Healthy bool } // by IP family

	// From a Service's health check node port.
	Service             *struct{ Name string }
	LocalEndpoints      *int
	ServiceProxyHealthy *bool
}

// parseKubeProxy reads kube-proxy's JSON. The report leaves out its times, which differ on every probe.
func parseKubeProxy(s string) (Report, bool) {
	var a proxyAnswer
	if err := json.Unmarshal([]byte(s), &a); err != nil {
		return Report{}, false
	}
	aboutProxy, aboutService := a.LastUpdated != "" && a.CurrentTime != "", a.Service != nil && a.LocalEndpoints != nil
	if !aboutProxy && !aboutService {
		return Report{}, false
	}
	if faults := a.faults(); len(faults) > 0 {
		return Report{Outcome: Failed, text: strings.Join(faults, "; ")}, true
	}
	// An older kube-proxy gives its verdict in the HTTP status, and when healthy makes the two times equal.
	if a.Healthy == nil && a.LastUpdated != a.CurrentTime {
		return Report{Outcome: Failed, text: proxyIsBehind, guessed: true}, true
	}
	return Report{Outcome: Passed}, true
}

func (a proxyAnswer) faults() []string {
	var faults, families []string
	for _, family := range slices.Sorted(maps.Keys(a.Status)) {
		if !a.Status[family].Healthy {
			families = append(families, family)
		}
	}
	switch {
	case len(families) > 0:
		faults = append(faults, proxyIsBehind+" for "+strings.Join(families, " and "))
	case isFalse(a.Healthy), isFalse(a.ServiceProxyHealthy):
		faults = append(faults, proxyIsBehind)
	}
	if isFalse(a.NodeEligible) {
		faults = append(faults, "the node is not eligible for traffic, as when it is being deleted")
	}
	if a.LocalEndpoints != nil && *a.LocalEndpoints == 0 {
		faults = append(faults, "the Service has no ready endpoint on this node")
	}
	return faults
}

func isFalse(b *bool) bool { return b != nil && !*b }
