# Terraform's kubernetes provider writes as "Terraform" for kubernetes_labels, _env and _config_map_v1_data, and as
# "HashiCorp" for a resource that it has imported.
# expect: drift-added Service/web owner Terraform
# expect: drift-changed ConfigMap/web debug Terraform
# expect: drift-added ConfigMap/web extra Terraform
# expect: drift-added Deployment/plain DEBUG Terraform
# expect: drift-changed Deployment/imported other:2 HashiCorp
# needs: k8s>=1.22
web_chart | release web
{ deployment plain; deployment imported; } | k apply -f -
k apply --server-side --force-conflicts --field-manager Terraform -f - <<'YAML'
{apiVersion: v1, kind: Service, metadata: {name: web, labels: {owner: platform}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {mode: debug, extra: "1"}}
YAML
k set env deployment/plain DEBUG=1 --field-manager Terraform
k set image deployment/imported app=other:2 --field-manager HashiCorp
