# No Fleet expands double braces, nor its prefix in the middle of a string.
# expect: placeholder-unresolved Deployment/web '{{ .ClusterLabels.tier }}' 'edge was meant'
# expect: placeholder-unresolved Deployment/web clusterLabels.region 'north-7 was meant'
cat >values.yaml <<'YAML'
global: {fleet: {clusterLabels: {region: north-7, tier: edge}}}
tier: "{{ .ClusterLabels.tier }}"
url: https://global.fleet.clusterLabels.region.example.com/api
YAML
deployment web 'env: [{name: TIER, value: {{ quote .Values.tier }}}, {name: URL, value: {{ quote .Values.url }}}]' |
  fleet_release agent 1.0.0 -f values.yaml
