apiVersion: v1
kind: Namespace
metadata:
  name: kiosk
---
apiVersion: demo.example.com/v1
kind: Kiosk
metadata:
  name: cluster
spec:
  managementState: Managed
