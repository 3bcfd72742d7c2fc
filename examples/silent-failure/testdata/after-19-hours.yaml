# condkit status v1
conditions:
  - type: Available
    status: "True"
    reason: AsExpected
    lastTransitionTime: <time>
  - type: CredentialsProvisioned
    status: "False"
    reason: NotFound
    message: '4 of 5 provisioned; 1 failing: registry (NotFound: reading the root credentials: secrets "azure-credentials" not found)'
    lastTransitionTime: <time>
  - type: Degraded
    status: "True"
    reason: NotFound
    message: 'CredentialsProvisioned: 4 of 5 provisioned; 1 failing: registry (NotFound: reading the root credentials: secrets "azure-credentials" not found)'
    lastTransitionTime: <time>
  - type: Progressing
    status: "False"
    reason: AsExpected
    lastTransitionTime: <time>
  - type: RootSecretPresent
    status: "False"
    reason: NotFound
    message: secrets "azure-credentials" not found
    lastTransitionTime: <time>
  - type: Upgradeable
    status: "False"
    reason: NotFound
    message: 'RootSecretPresent: secrets "azure-credentials" not found'
    lastTransitionTime: <time>
  - type: WebhookAvailable
    status: "True"
    reason: AsExpected
    lastTransitionTime: <time>
