package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
)

const legend = `An API server runs behind a load balancer and a Route. Three conditions are observed and tell the truth at once.
Three sum them up and hold steady: Available has 1 minute of grace; Degraded has 2, and needs 1 to recover.
`

const indent = "       "

// play reconciles whenever something happens or the merger asks for it, as a controller would.
func play(ctx context.Context, out io.Writer) error {
	w := newWorld()
	defer w.server.Close()
	merger, err := newMerger(w)
	if err != nil {
		return err
	}
	site := &Site{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web", Generation: 1}}

	fmt.Fprint(out, legend)
	shown, passes, writes := map[string]string{}, 0, 0
	for todo := story; w.elapsed < storyEnds; passes++ {
		says := "Time passes."
		if len(todo) > 0 && todo[0].at == w.elapsed {
			todo[0].does(w)
			says, todo = todo[0].says, todo[1:]
		}
		result, err := reconcile(ctx, merger, site, w)
		if err != nil {
			return err
		}
		if result.Changed {
			writes++
			fmt.Fprintf(out, "\n%s  %s\n", time.Time{}.Add(w.elapsed).Format("04:05"), says)
			printChanges(out, site, result, shown)
		}
		w.elapsed += cmp.Or(result.RequeueAfter, storyEnds)
		if len(todo) > 0 {
			w.elapsed = min(w.elapsed, todo[0].at)
		}
	}
	fmt.Fprintf(out, "\n%d passes needed %d status writes.\n", passes, writes)
	return nil
}

// printChanges shows the observed conditions that changed, and then the summary.
func printChanges(out io.Writer, site *Site, result merge.Result, shown map[string]string) {
	var summary []string
	for _, c := range site.Status.Conditions {
		switch conditions.Positive(c.Type) {
		case LoadBalancerReady, RouteAdmitted, APIHealthy:
			if state := string(c.Status) + c.Reason; shown[c.Type] != state {
				shown[c.Type] = state
				printCondition(out, indent, c, c.Status == metav1.ConditionFalse)
			}
		default:
			part := c.Type + "=" + string(c.Status)
			for _, t := range result.Transitions {
				if t.To.Type == c.Type && t.From != "" {
					part += " (was " + string(t.From) + ")"
				}
			}
			summary = append(summary, part)
		}
	}
	fmt.Fprintf(out, "%s=> %s, host %s\n", indent, strings.Join(summary, ", "), cmp.Or(site.Status.Host, "unknown"))
}

func printCondition(out io.Writer, indent string, c metav1.Condition, explain bool) {
	fmt.Fprintf(out, "%s%s=%s (%s)\n", indent, c.Type, c.Status, c.Reason)
	if explain && c.Message != "" {
		fmt.Fprintf(out, "%s    %s\n", indent, strings.ReplaceAll(c.Message, "; ", ";\n"+indent+"    "))
	}
}
