---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: site-operator
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - create
  - get
  - list
  - update
  - watch
- apiGroups:
  - demo.example.com
  resources:
  - sites
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - demo.example.com
  resources:
  - sites/finalizers
  verbs:
  - update
- apiGroups:
  - demo.example.com
  resources:
  - sites/status
  verbs:
  - patch
- apiGroups:
  - route.openshift.io
  resources:
  - routes
  verbs:
  - create
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - route.openshift.io
  resources:
  - routes/status
  verbs:
  - patch
