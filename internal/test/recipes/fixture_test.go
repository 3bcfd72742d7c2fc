package recipes

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
)

const DatabaseReady conditions.Positive = "DatabaseReady"

var shared testenv.Shared

func TestMain(m *testing.M) { shared.Main(m) }

type Shop struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Status            struct {
		Phase      string             `json:"phase,omitempty"`
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

func (s *Shop) DeepCopyObject() runtime.Object {
	c := *s
	s.DeepCopyInto(&c.ObjectMeta)
	c.Status.Conditions = slices.Clone(s.Status.Conditions)
	return &c
}

type fixture struct {
	*testing.T
	server *testenv.Server
	client client.Client
	clock  *clocktesting.FakeClock
	meta   metav1.ObjectMeta
}

func setUp(t *testing.T) *fixture {
	s := shared.Get(t, "testdata/shops.yaml")
	scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Shop{})
	metav1.AddToGroupVersion(scheme, version)
	c, err := client.New(s.Config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	clock := clocktesting.NewFakeClock(time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC))
	return &fixture{t, s, c, clock, metav1.ObjectMeta{Namespace: s.Namespace(t), Name: "shop"}}
}

func (f *fixture) merger(p merge.Policy) *merge.Merger {
	p.Clock = f.clock
	m, err := merge.New(p)
	require.NoError(f, err)
	return m
}

// says prints the conditions that are True, and Ready's reason.
func says(list []metav1.Condition) string {
	var words []string
	for _, c := range list {
		if c.Status == metav1.ConditionTrue {
			words = append(words, c.Type)
		}
	}
	slices.Sort(words)
	ready, _ := conditions.Find(list, conditions.Ready)
	return strings.Join(append(words, "("+ready.Reason+")"), " ")
}
