package reconciletest

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var (
	// A condition such as Synced says only that the children were written, so it claims nothing about their pods.
	healthName  = regexp.MustCompile(`(?i)(ready|available|healthy|running)$`)
	healthPhase = regexp.MustCompile(`(?i)^(ready|available|healthy|running|active|online|up|ok|green|serving)$`)
)

// healthClaims returns what in a status says that the object works.
func healthClaims(obj *unstructured.Unstructured) (claims []state) {
	for _, c := range conditionsOf(obj) {
		if c.value == "True" && healthName.MatchString(c.name) {
			claims = append(claims, c.state)
		}
	}
	walk("status", statusOf(obj), func(path string, value any) {
		text, _ := value.(string)
		if !isInCondition(path) && (healthPhase.MatchString(text) || value == true && healthName.MatchString(path)) {
			claims = append(claims, state{path, fmt.Sprint(value)})
		}
	})
	return claims
}

// stillAllWell returns a claim of health that obj shares with the settled object,
// if it has withdrawn none and adds no doubt.
func (n *normal) stillAllWell(obj *unstructured.Unstructured) string {
	claims := healthClaims(obj)
	if len(claims) == 0 || len(claims) < len(healthClaims(n.settled)) || n.waits(n.settled) {
		return ""
	}
	if len(without(statesOf(obj), statesOf(n.settled))) > 0 || n.leftOver(obj) != "" {
		return ""
	}
	// Of SecretReady and Ready, the shorter name is the claim about the whole.
	claim := slices.MinFunc(claims, func(a, b state) int { return len(a.name) - len(b.name) })
	return claim.name + " is " + claim.value
}
