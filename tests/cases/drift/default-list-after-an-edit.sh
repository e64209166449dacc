# A list that is declared empty gets its default. Whoever last wrote that default has changed nothing.
# expect: none
# allow: apply-conflict
release shop <<'YAML'
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec: {podSelector: {}, policyTypes: []}
YAML
k patch networkpolicy web --patch '{"spec": {"policyTypes": ["Egress"]}}'
k patch networkpolicy web --patch '{"spec": {"policyTypes": ["Ingress"]}}'
