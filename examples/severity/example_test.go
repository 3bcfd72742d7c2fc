package main

func Example() {
	main()
	// Output:
	// 09:00 All is well.
	//   Failing=False (AsExpected), severity None: do nothing
	// 09:10 An alert rule does not apply.
	//   Failing=True (Invalid), severity Peripheral: file a ticket
	//     PrometheusRule monitoring/disk-alerts: the expression does not parse
	// 09:20 An operator is degraded, too.
	//   Failing=True (ClusterOperatorDegraded), severity Degraded: look today
	//     Cluster operator console is degraded
	//     * console: WorkloadUnavailable: 1 of 2 pods is available
	//     PrometheusRule monitoring/disk-alerts: the expression does not parse
	// 09:30 Another is not available.
	//   Failing=True (ClusterOperatorNotAvailable), severity Unavailable: page someone
	//     Cluster operator ingress is not available
	//     * ingress: Unschedulable: no node can take the router
	//     Cluster operator console is degraded
	//     * console: WorkloadUnavailable: 1 of 2 pods is available
	//     PrometheusRule monitoring/disk-alerts: the expression does not parse
	// 09:40 All is mended.
	//   Failing=False (AsExpected), severity None: do nothing
	// The linter, on each kind with the other's type:
	//   error CK023 status.conditions[3]: a ClusterOperator has no Failing condition; it reports Degraded
	//   error CK023 status.conditions[1]: a ClusterVersion has no Degraded condition; it reports Failing
}
