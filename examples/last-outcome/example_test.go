package main

func Example() {
	main()
	// Output:
	// 09:00 The first run starts.
	//   Running=True since 09:00 (Pending) a run is under way
	//   Successful=Unknown since 09:00 (NotYetObserved) not observed yet
	//   Failure=False since 09:00 (AsExpected)
	// 09:05 It fails.
	//   Running=False since 09:05 (AsExpected)
	//   Successful=False since 09:05 (TaskFailed) task 'create database' failed: disk full
	//     ansibleResult: {OK:3 Failures:1}
	//   Failure=True since 09:05 (TaskFailed) Successful: task 'create database' failed: disk full
	// 09:10 The next run starts, and the failure stands.
	//   Running=True since 09:10 (Pending) a run is under way
	//   Successful=False since 09:05 (TaskFailed) task 'create database' failed: disk full
	//     ansibleResult: {OK:3 Failures:1}
	//   Failure=True since 09:05 (TaskFailed) Successful: task 'create database' failed: disk full
	// 09:15 It succeeds, which alone clears the failure.
	//   Running=False since 09:15 (AsExpected)
	//   Successful=True since 09:15 (AsExpected)
	//     ansibleResult: {OK:4 Failures:0}
	//   Failure=False since 09:15 (AsExpected)
	// 09:20 The next run starts, and the success stands.
	//   Running=True since 09:20 (Pending) a run is under way
	//   Successful=True since 09:15 (AsExpected)
	//     ansibleResult: {OK:4 Failures:0}
	//   Failure=False since 09:15 (AsExpected)
	// The linter, on a status that contradicts itself:
	//   error CK013 status.conditions[1]: Successful=False is bad, but its reason is Successful
	//   warning CK014 status.conditions[2]: Failure=False is good, but its reason is Failed
	//   note CK005 status.conditions[0]: Running=True has no reason
}
