apiVersion: demo.example.com/v1
kind: Site
metadata:
  name: web
spec:
  port: 6443
