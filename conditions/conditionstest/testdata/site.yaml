# condkit status v1
conditions:
  - type: DatabaseReady
    status: "False"
    reason: Timeout
    message: no answer from db:5432
    lastTransitionTime: <time>
host: shop.example.com
