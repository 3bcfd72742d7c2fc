package main

func Example() {
	main()
	// Output:
	// The pod starts.
	//   Ready=False (RollingOut) WebReady: Deployment demo/books is rolling out: 0 of 1 pods available
	// Its container crashes.
	//   Ready=False (CrashLoopBackOff) WebReady: Deployment demo/books: 0 of 1 pods healthy; 1 failing: books-x7k2p (CrashLoopBackOff: container "web" ended with exit code 1: cannot reach the database)
	// The kubelet restarts it.
	//   nothing is written
	// It crashes again, and the kubelet backs off.
	//   nothing is written
	// The database is back.
	//   Ready=True (AsExpected)
}
