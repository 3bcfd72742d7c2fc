package librarygo_test

import (
	"fmt"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	"github.com/openshift/library-go/pkg/operator/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/conditions/openshift/librarygo"
)

func TestStatusControllerFollowsTheOperator(t *testing.T) {
	o := newOperator(t)
	configs := configclient.NewForConfigOrDie(o.server.Config)
	informers, versions := configinformers.NewSharedInformerFactory(configs, 0), status.NewVersionGetter()
	controller, err := librarygo.NewStatusController("web", []configv1.ObjectReference{{Resource: "namespaces", Name: "web"}},
		configs.ConfigV1(), informers.Config().V1().ClusterOperators(), o.OperatorClient, versions, o.recorder, librarygo.StatusOptions{
			Release: "2", RemoveVersions: true,
			RelatedObjects: func() (bool, []configv1.ObjectReference) {
				return true, []configv1.ObjectReference{{Resource: "nodes", Name: "a"}}
			},
		})
	require.NoError(t, err)
	informers.Start(t.Context().Done())
	go controller.Run(t.Context(), 1)
	co := &configv1.ClusterOperator{}
	await := func(want string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			got := "missing"
			if co, err = configs.ConfigV1().ClusterOperators().Get(o.Context(), "web", metav1.GetOptions{}); err == nil {
				available, _ := conditions.Get(co, openshift.Available)
				progressing, _ := conditions.Get(co, openshift.Progressing)
				got = fmt.Sprint(available.Status, " ", progressing.Status, " ", co.Status.Versions)
			}
			assert.Equal(t, want, got)
		}, 30*time.Second, 20*time.Millisecond)
	}

	await("Unknown True []")
	assert.Len(t, co.Status.RelatedObjects, 2)
	o.step(o.publisher("Web"), WebReady, nil)
	versions.SetVersion("old-operand", "1")
	await("True True [{old-operand 1}]")
	co.Status.Versions = append(co.Status.Versions, configv1.OperandVersion{Name: "gone", Version: "0"})
	_, err = configs.ConfigV1().ClusterOperators().UpdateStatus(t.Context(), co, metav1.UpdateOptions{})
	require.NoError(t, err)
	versions.SetVersion("operator", "2")
	await("True False [{old-operand 1} {operator 2}]")
	versions.SetVersion("old-operand", "2")
	await("True False [{old-operand 2} {operator 2}]")

	require.NoError(t, o.server.Client.Patch(t.Context(), o.resource, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"managementState":"Unmanaged"}}`))))
	await("Unknown Unknown [{old-operand 2} {operator 2}]")
	require.NoError(t, o.server.Client.Delete(t.Context(), o.resource))
	await("missing")
	var changes []string
	for _, e := range o.recorder.Events() {
		if e.Reason == "OperatorVersionChanged" {
			changes = append(changes, e.Message)
		}
	}
	assert.Contains(t, changes, `clusteroperator/web version "old-operand" changed from "1" to "2"`)
}
