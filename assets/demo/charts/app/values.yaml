replicaCount: 2

image:
  registry: registry.example.com
  # The chart's appVersion, unless set.
  tag: ""

port: 8080

env:
  LOG_LEVEL: info

# Mounted as /etc/app/app.conf.
config: |
  listen = 0.0.0.0:8080
  shutdown_grace = 20s

# Each key becomes a variable, through a Secret.
credentials: {}

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {cpu: 0.5, memory: 512Mi}

ingress:
  hosts: []

autoscaling:
  enabled: false
  maxReplicas: 8

disruptionBudget: false
