package main

func Example() {
	main()
	// Output:
	// The root Secret is gone, but all that applies is provisioned.
	//   09:00 WebhookAvailable=True (AsExpected)
	//   09:00 CredentialsProvisioned=True (AsExpected)
	//         4 of 4 provisioned
	//   09:00 RootSecretPresent=False (NotFound)
	//         secrets "azure-credentials" not found
	//   09:00 Available=True (AsExpected)
	//   09:00 Progressing=False (AsExpected)
	//   09:00 Degraded=False (AsExpected)
	//   09:00 Upgradeable=False (NotFound)
	//         RootSecretPresent: secrets "azure-credentials" not found
	// A seventh request arrives, and needs the root Secret.
	//   10:00 CredentialsProvisioned=False (NotFound)
	//         4 of 5 provisioned; 1 failing: registry (NotFound: reading the root credentials: secrets "azure-credentials" not found)
	//   10:02 Degraded=True (NotFound)
	//         CredentialsProvisioned: 4 of 5 provisioned; 1 failing: registry (NotFound: reading the root credentials: secrets "azure-credentials" not found)
	// The Secret is back.
	//   11:00 CredentialsProvisioned=True (AsExpected)
	//         5 of 5 provisioned
	//   11:00 RootSecretPresent=True (AsExpected)
	//   11:00 Upgradeable=True (AsExpected)
	//   11:01 Degraded=False (AsExpected)
	// A renewal hangs, with no error.
	//   12:00 CredentialsProvisioned=False (Pending)
	//         4 of 5 provisioned; 1 waiting: disks (Pending: the cloud has not issued it yet)
	//   12:00 Progressing=True (Pending)
	//         CredentialsProvisioned: 4 of 5 provisioned; 1 waiting: disks (Pending: the cloud has not issued it yet)
	//   12:15 Progressing=False (AsExpected)
	//   12:15 Degraded=True (Pending)
	//         CredentialsProvisioned: 4 of 5 provisioned; 1 waiting: disks (Pending: the cloud has not issued it yet) (past its deadline; waiting since 2025-03-01T12:00:00Z)
}
