// Last-outcome shows an Ansible operator whose last outcome stands while it runs
// again. status.go is the part to copy; this file simulates the runs and a clock.
package main

import (
	"fmt"
	"log"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/merge"
)

var start = time.Date(2025, time.March, 1, 9, 0, 0, 0, time.UTC)

var story = []struct {
	title string
	pass  func(*merge.Merger, *Playbook) (merge.Result, error)
}{
	{"The first run starts.", runStarted},
	{"It fails.", ends(AnsibleResult{OK: 3, Failures: 1}, taskFailed.Errorf("task 'create database' failed: disk full"))},
	{"The next run starts, and the failure stands.", runStarted},
	{"It succeeds, which alone clears the failure.", ends(AnsibleResult{OK: 4}, nil)},
	{"The next run starts, and the success stands.", runStarted},
}

func ends(counts AnsibleResult, err error) func(*merge.Merger, *Playbook) (merge.Result, error) {
	return func(m *merge.Merger, p *Playbook) (merge.Result, error) { return runEnded(m, p, &counts, err) }
}

// contradiction is what an operator writes if it flips each status when a run starts, and leaves the rest.
func contradiction() *Playbook {
	p, at := &Playbook{}, metav1.NewTime(start)
	p.Status.Conditions = []Condition{
		{Type: "Running", Status: "True", LastTransitionTime: at},
		{Type: "Successful", Status: "False", Reason: "Successful", Message: "Last reconciliation succeeded", LastTransitionTime: at},
		{Type: "Failure", Status: "False", Reason: "Failed", Message: "task 'create database' failed: disk full", LastTransitionTime: at,
			AnsibleResult: &AnsibleResult{OK: 3, Failures: 1}},
	}
	return p
}

func main() {
	clock := clocktesting.NewFakePassiveClock(start)
	p := policy()
	p.Clock = clock
	merger, err := merge.New(p)
	if err != nil {
		log.Fatal(err)
	}

	playbook := &Playbook{}
	for _, scene := range story {
		if _, err := scene.pass(merger, playbook); err != nil {
			log.Fatal(err)
		}
		fmt.Println(clock.Now().Format("15:04"), scene.title)
		for _, c := range playbook.Status.Conditions {
			line := fmt.Sprintf("%s=%s since %s (%s) %s", c.Type, c.Status, c.LastTransitionTime.UTC().Format("15:04"), c.Reason, c.Message)
			fmt.Println(" ", strings.TrimSpace(line))
			if c.AnsibleResult != nil {
				fmt.Printf("    ansibleResult: %+v\n", *c.AnsibleResult)
			}
		}
		clock.SetTime(clock.Now().Add(5 * time.Minute))
	}

	fmt.Println("The linter, on a status that contradicts itself:")
	findings, err := lint.Check(contradiction(), lint.Options{Now: clock.Now()})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Println(" ", f)
	}
}
