package main

func Example() {
	main()
	// Output:
	// The pools are infra and compute, and the router fits.
	//   ingress: Available=True (AsExpected)
	//   authentication: Available=True (AsExpected)
	// One infra node is cordoned, and the other is not ready.
	//   ingress: Available=False (Unschedulable)
	//     RouterPlaced: 0 of 5 nodes fit: 1 cordoned, 1 not ready, 3 not matching the node selector or affinity; the node selector is pool=infra
	//   authentication: Available=False (Unschedulable)
	//     IngressAvailable: ClusterOperator ingress reports Available=False: RouterPlaced: 0 of 5 nodes fit: 1 cordoned, 1 not ready, 3 not matching the node selector or affinity; the node selector is pool=infra
	// The nodes are back, but the scheduler knows more.
	//   ingress: Available=False (Unschedulable)
	//     RouterPlaced: 1 pod has no node: ingress/router-1: 0 of 5 nodes fit: 3 not matching the node selector or affinity, 2 Insufficient memory
	//   authentication: Available=False (Unschedulable)
	//     IngressAvailable: ClusterOperator ingress reports Available=False: RouterPlaced: 1 pod has no node: ingress/router-1: 0 of 5 nodes fit: 3 not matching the node selector or affinity, 2 Insufficient memory
	// The router has a node.
	//   ingress: Available=True (AsExpected)
	//   authentication: Available=True (AsExpected)
}
