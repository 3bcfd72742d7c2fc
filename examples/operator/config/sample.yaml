apiVersion: example.condkit.dev/v1
kind: Site
metadata:
  name: web
spec:
  port: 6443
