package conditionstest_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/condkit/condkit/conditions"
)

// Declaring the flag would panic had the package registered one.
var update = flag.Bool("update", false, "update golden files")

func TestMain(m *testing.M) {
	flag.Parse()
	// These tests are about updating, so a run that updates the repository's golden files must not reach them.
	*update = false
	_ = os.Unsetenv("CONDKIT_UPDATE")
	os.Exit(m.Run())
}

const DatabaseReady conditions.Positive = "DatabaseReady"

var noon = time.Date(2025, time.March, 1, 12, 0, 0, 0, time.UTC)

type Site struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Status            SiteStatus `json:"status,omitzero"`
}

type SiteStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	Host       string             `json:"host,omitempty"`
}

// job has a condition struct of its own, with other Go names, and nested lists.
type job struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []jobCondition `json:"conditions"`
		Parents    []SiteStatus   `json:"parents,omitempty"`
	} `json:"status"`
}

type jobCondition struct {
	Kind   string         `json:"type"`
	State  string         `json:"status"`
	Why    string         `json:"reason,omitempty"`
	Text   string         `json:"message,omitempty"`
	Since  *metav1.Time   `json:"lastTransitionTime"`
	Beat   *metav1.Time   `json:"lastHeartbeatTime,omitempty"`
	Result map[string]any `json:"result,omitempty"`
}

func at(when time.Time, c metav1.Condition) metav1.Condition {
	c.LastTransitionTime = metav1.NewTime(when)
	return c
}

func siteWith(list ...metav1.Condition) *Site {
	return &Site{Status: SiteStatus{Conditions: list}}
}

func asUnstructured(t *testing.T, obj any) *unstructured.Unstructured {
	t.Helper()
	data, err := json.Marshal(obj)
	require.NoError(t, err)
	var content map[string]any
	require.NoError(t, json.Unmarshal(data, &content))
	return &unstructured.Unstructured{Object: content}
}

// spy is a T with nothing more than the interface asks.
type spy struct{ failures []string }

func (*spy) Helper() {}

func (s *spy) Errorf(format string, args ...any) {
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}

// failure runs an assertion that must fail once, and returns its message.
func failure(t *testing.T, assertion func(*spy) bool) string {
	t.Helper()
	s := &spy{}
	require.False(t, assertion(s), "the assertion held")
	require.Len(t, s.failures, 1)
	return s.failures[0]
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "golden")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func onWindows(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }
