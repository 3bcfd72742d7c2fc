package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/reasons"
)

// report is what explain says of one object.
type report struct {
	Kind      string         `json:"kind"`
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	Health    lint.Health    `json:"health"`
	Causes    []lint.Cause   `json:"causes"`
	Findings  []lint.Finding `json:"findings"`

	statusless bool // nothing can be said of it, and no object of its kind has a status
	walked     bool // it was found in a directory
}

func (r report) hasError() bool {
	return slices.ContainsFunc(r.Findings, func(f lint.Finding) bool { return f.Level == lint.Error })
}

// worst returns the cause that ranks the report.
func (r report) worst() lint.Cause {
	if len(r.Causes) > 0 && r.Causes[0].Health == r.Health {
		return r.Causes[0]
	}
	return lint.Cause{Health: r.Health}
}

// addCauses takes in a diagnosis, after which the worst cause decides the health.
func (r *report) addCauses(more ...lint.Cause) {
	r.Causes = append(r.Causes, more...)
	slices.SortStableFunc(r.Causes, lint.Cause.Compare)
	r.Health = lint.Healthy
	if len(r.Causes) > 0 {
		r.Health = r.Causes[0].Health
	}
}

// diagnose returns a report for each input but Events, which are evidence, worst first.
func diagnose(inputs []input, o lint.Options, fail func(error)) []report {
	evidence := gather(inputs, fail)
	hasStatus := map[string]bool{}
	for _, in := range inputs {
		if !isEmptyStatus(in.object["status"]) || in.object["conditions"] != nil {
			hasStatus[field(in.object, "kind")] = true
		}
	}
	var reports []report
	for _, in := range inputs {
		r := report{Causes: []lint.Cause{}, Findings: []lint.Finding{}, walked: in.walked}
		var err error
		switch {
		case in.health != nil:
			r.Kind, r.Name = "HealthReport", sanitize(in.file)
			r.addCauses(healthCauses(*in.health)...)
		case isEvent(in.object):
			continue
		case field(in.object, "status") == "Failure" && in.object["code"] != nil:
			r.Kind, r.Name = "Status", sanitize(in.file)
			err = r.addRefusal(in.object)
		default:
			err = r.addObject(in.object, o, evidence)
			silent := r.Health == lint.Unknown && len(r.Causes)+len(r.Findings) == 0
			r.statusless = silent && r.Kind != "" && !hasStatus[field(in.object, "kind")]
		}
		if err != nil {
			fail(fmt.Errorf("%s: %s: %w", in.file, in.place, err))
			continue
		}
		reports = append(reports, r)
	}
	slices.SortStableFunc(reports, func(a, b report) int {
		return cmp.Or(a.worst().Compare(b.worst()), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name))
	})
	return reports
}

// isEmptyStatus reports whether a status holds nothing but empty objects, as a ClusterIP Service's does.
func isEmptyStatus(status any) bool {
	fields, isObject := status.(map[string]any)
	for _, inner := range fields {
		if !isEmptyStatus(inner) {
			return false
		}
	}
	return isObject || status == nil
}

func (r *report) addObject(object map[string]any, o lint.Options, e evidence) error {
	r.Kind = sanitize(field(object, "kind"))
	r.Namespace = sanitize(field(object, "metadata", "namespace"))
	r.Name = sanitize(field(object, "metadata", "name"))
	o.Pods, o.Events = e.about(object)
	assessment, err := lint.Assess(object, o)
	if err != nil {
		return err
	}
	findings, err := lint.Check(object, o)
	if err != nil {
		return err
	}
	r.Health, r.Causes, r.Findings = assessment.Health, append(r.Causes, assessment.Causes...), append(r.Findings, findings...)
	r.addNetworking(object, e)
	return nil
}

// addRefusal explains a metav1.Status, which a server sends in place of an answer.
func (r *report) addRefusal(status map[string]any) error {
	data, err := json.Marshal(status)
	if err != nil {
		return err
	}
	answer, err := healthz.Parse(bytes.NewReader(data))
	r.addCauses(healthCauses(answer)...)
	return err
}

func healthCauses(report healthz.Report) []lint.Cause {
	err := report.Err()
	if err == nil {
		return nil
	}
	cause := causeOf(err)
	if cause.Reason != reasons.HealthCheckFailed && cause.Reason != reasons.Timeout && cause.Reason != reasons.ServerError {
		cause.Health = lint.Unknown // a refused or cut-off answer says nothing of the server's health
	}
	return []lint.Cause{cause}
}

// causeOf grades an error by its reason. Passing it through a builder redacts and bounds its text.
func causeOf(err error) lint.Cause {
	c := conditions.Ready.FromError(err)
	entry, _ := reasons.Vocabulary{}.Lookup(reasons.Reason(c.Reason))
	health := map[reasons.Class]lint.Health{reasons.Waiting: lint.Waiting, reasons.Unobserved: lint.Unknown}[entry.Class]
	return lint.Cause{Health: cmp.Or(health, lint.Failing), Reason: entry.Reason, Message: c.Message, Action: entry.Action}
}
