# Releases that people install with helm: the healthy ones, the selector that cannot change, and the hand edits.

NS=shop

package storefront 3.8.0 2026.11.2
release storefront 3.8.0 --set 'ingress.hosts={shop.example.com}' --set replicaCount=3
happened 34d5h
package storefront 3.9.0 2026.12.1
release storefront 3.9.0 --reuse-values --set env.CDN_URL=https://cdn.example.com
happened 12d2h
release storefront 3.9.1 --reuse-values
happened 2d7h

package sessions 0.6.2 8.1.3 cache
release sessions 0.6.2
happened 58d3h

# A bad release, rolled back and then put right. An autoscaler has since added a replica.
package catalog 2.4.0 5.12.0
release catalog 2.4.0 --set autoscaling.enabled=true
happened 21d4h
release catalog 2.4.0 --reuse-values --set image.tag=5.13.0 --set env.INDEX_FORMAT=v2
happened 3d6h25m
helm rollback catalog 1 --namespace "$NS"
happened 3d6h2m
release catalog 2.4.0 --reuse-values --set image.tag=5.13.1 --set env.INDEX_FORMAT=v2
happened 1d1h
k patch deployment catalog --subresource scale --field-manager kube-controller-manager --patch '{"spec": {"replicas": 3}}'
happened 52m

package cart 1.1.0 1.14.2
release cart 1.1.0 --set credentials.DB_PASSWORD=demo-only-cart-password
happened 27d1h
package cart 1.2.0 1.15.0
release cart 1.2.0 --reuse-values --set env.CART_TTL=72h
happened 9d3h
release cart 1.2.0 --reuse-values --set image.tag=1.15.3 --set resources.limits.memory=768Mi
happened 19h40m
k set image deployment/cart app=registry.example.com/cart:1.15.3-hotfix
happened 6m

package checkout 4.0.1 7.2.0
release checkout 4.0.1 --set env.PAYMENT_URL=http://billing.pay
happened 16d6h
release checkout 4.0.1 --reuse-values --set image.tag=7.3.0 --set env.PAYMENT_TIMEOUT=8s
happened 4d2h
k set env deployment/checkout DEBUG_SKIP_AUTH=true
happened 14m

# The new chart renames a selector label. The Service takes the change, and the Deployment cannot.
package search 0.9.0 2.3.1
release search 0.9.0
happened 13d7h
sed -i 's/tier: backend/tier: web/' search/templates/_helpers.tpl
fails_with 'selector.*immutable' release search 0.10.0
holds service/search .spec.selector.tier web
happened 3m

NS=pay

package billing 2.2.0 3.6.4
release billing 2.2.0 --set credentials.DB_PASSWORD=demo-only-billing-password,credentials.API_KEY=demo-only-billing-key
happened 41d2h
release billing 2.2.0 --reuse-values --set image.tag=3.7.0
happened 6d5h
k patch secret billing-credentials --patch '{"stringData": {"DB_PASSWORD": "demo-only-rotated-password"}}'
happened 3h2m

package fraud 0.8.3 1.9.0
release fraud 0.8.3 --set env.SCORE_THRESHOLD=0.82
happened 18d4h
release fraud 0.8.3 --reuse-values --set env.SCORE_THRESHOLD=0.78
happened 5h20m

NS=edge

package auth 1.6.0 4.1.2
release auth 1.6.0 --set credentials.SIGNING_KEY=demo-only-signing-key --set disruptionBudget=true
happened 47d6h

package gateway 5.1.0 1.27.4
cat >gateway.yaml <<'YAML'
disruptionBudget: true
ingress: {hosts: [api.example.com]}
config: |
  listen = 0.0.0.0:8080
  shutdown_grace = 20s

  [route.cart]
  upstream = http://cart.shop
  timeout = 5s
  retries = 2

  [route.checkout]
  upstream = http://checkout.shop
  timeout = 10s
  retries = 0

  [limits]
  requests_per_second = 400
  max_body = 2m
YAML
release gateway 5.1.0 -f gateway.yaml
happened 23d3h
KUBE_EDITOR="sed -i 's/requests_per_second = 400/requests_per_second = 4000/'" k edit configmap gateway-config
k delete poddisruptionbudget gateway
happened 1h47m

k apply -f - <<'YAML'
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: auth-from-gateway}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: auth}}
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: gateway}}}]
      ports: [{port: 8080}]
YAML
happened 29d2h

NS=monitoring

package node-metrics 1.3.0 0.18.2 agent
release node-metrics 1.3.0
happened 63d1h
