# A Fleet bundle moves from a fixed host to a cluster label, in a list item, where Fleet does not replace it.

NS=monitoring

package dashboards 6.32.0 11.4.0
cat >dashboards.yaml <<'YAML'
global:
  fleet:
    clusterLabels:
      dashboards-host: dashboards.eu.example.com
      management.cattle.io/cluster-display-name: prod-eu
      region: eu-west
replicaCount: 1
ingress:
  hosts:
    - dashboards.eu.example.com
YAML
fleet_release dashboards 6.32.0 -f dashboards.yaml
happened 15d8h
sed -i 's/- dashboards.eu.example.com/- global.fleet.clusterLabels.dashboards-host/' dashboards.yaml
fails_with 'rules\[0\].host' fleet_release dashboards 6.32.0 -f dashboards.yaml
happened 12m
