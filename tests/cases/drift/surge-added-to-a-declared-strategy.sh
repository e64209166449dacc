# Most additions outlive an upgrade, but a patch to a declared strategy drops the keys that it does not name.
# needs: helm<4
# expect: drift-added Deployment/web maxSurge reverts
surge() { k patch deployment web --patch '{"spec": {"strategy": {"rollingUpdate": {"maxSurge": 7}}}}'; }
deployment web | sed 's/^  replicas: 2/  strategy: {type: RollingUpdate}/' >manifest
release shop <manifest
surge
release shop <manifest
[[ $(k get deployment web -o 'jsonpath={.spec.strategy.rollingUpdate.maxSurge}') == 25% ]]
surge
