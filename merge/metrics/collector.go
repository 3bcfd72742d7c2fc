package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/valid"
)

// collector makes the series at each scrape, so that times are current and nothing ticks in between.
type collector struct{ *Observer }

func (c collector) Describe(ch chan<- *prometheus.Desc) {
	ch <- c.status
	ch <- c.seconds
	c.transitions.Describe(ch)
	c.writes.Describe(ch)
	c.untracked.Describe(ch)
}

func (c collector) Collect(ch chan<- prometheus.Metric) {
	c.transitions.Collect(ch)
	c.writes.Collect(ch)
	c.untracked.Collect(ch)

	now := c.options.Clock.Now()
	for o, states := range c.objects.Snapshot(now) {
		for _, s := range states {
			gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
				labels = append([]string{o.kind.Group, o.kind.Kind, o.key.Namespace, o.key.Name, s.conditionType}, labels...)
				ch <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
			}
			for _, status := range []metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown} {
				value := 0.0
				if status == s.status {
					value = 1
				}
				gauge(c.status, value, string(status))
			}
			if !valid.Placeholder(s.since) {
				gauge(c.seconds, max(now.Sub(s.since).Seconds(), 0), string(s.status), s.reason)
			}
		}
	}
}
