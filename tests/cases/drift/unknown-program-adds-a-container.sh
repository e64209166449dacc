# A program that no list names adds a container and an annotation. Only the first changes what runs. Reloader's variable
# is how it restarts pods.
# expect: drift-added Deployment/web miner deploy-bot "stop deploy-bot"
# expect-info: drift-added Deployment/web STAKATER_WEB_CONFIGMAP
deployment web | release web
k patch deployment web --field-manager deploy-bot -p '{"metadata": {"annotations": {"bot/seen": "yes"}},
  "spec": {"template": {"spec": {"containers": [{"name": "miner", "image": "registry.example/miner:1"}]}}}}'
k set env deployment/web -c app --field-manager Reloader STAKATER_WEB_CONFIGMAP=1
