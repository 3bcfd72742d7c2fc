package reconciletest

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// eachPart visits r and the structs in its fields.
// It enters only reconcilers, and the types of the package that it is in.
// Other values, such as clients, may be in use by other goroutines.
func eachPart(r reconcile.Reconciler, visit func(reflect.Value)) {
	const maxDepth = 8
	var enter func(v reflect.Value, within string, depth int)
	enter = func(v reflect.Value, within string, depth int) {
		for v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		v = reflect.Indirect(v)
		if v.Kind() != reflect.Struct || depth == maxDepth {
			return
		}
		visit(v)
		isReconciler := reflect.PointerTo(v.Type()).Implements(reflect.TypeFor[reconcile.Reconciler]())
		if isReconciler || v.Type().PkgPath() == within {
			for i := range v.NumField() {
				enter(v.Field(i), v.Type().PkgPath(), depth+1)
			}
		}
	}
	enter(reflect.ValueOf(r), "", 0)
}
