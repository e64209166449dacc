# Dropped fields fall back to their defaults, and a key that leaves stringData stays, or on an old server is blanked.
next() { cat <<YAML
$(deployment web "$1")
---
{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {$2}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {$3}}, spec: {ports: [{port: 80$4}]}}
YAML
}
next 'imagePullPolicy: Always' 'a: one, b: two' 'note: old' ', targetPort: 8080' | release web
next '' 'a: one' '' '' | sed /replicas/d | chart web 2.0.0
