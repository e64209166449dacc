# A selector is written whole, so after a server-side apply a label added to an empty one is a conflict.
# expect: drift-added NetworkPolicy/all team fails
# needs: helm>=4
release shop <<<'{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: all}, spec: {podSelector: {}}}'
k patch networkpolicy all --type merge --patch '{"spec": {"podSelector": {"matchLabels": {"team": "a"}}}}'
fails_with conflict kubectl apply --server-side --field-manager helm --dry-run=server --namespace "$NS" -f shop/templates
