# Four hand edits of the chart that `helm create` writes. With the values that the findings give, they are drift no more.
# expect: drift-changed Deployment/shop .image 1.27.1 templates/deployment.yaml
# expect: drift-changed Deployment/shop replicaCount
# expect: drift-changed Deployment/shop limits.memory
# expect: drift-added Deployment/shop DEBUG extraEnv
# then: helm upgrade shop ./shop -n $NS --reuse-values $KEEP
helm create shop
sed -i 's/^\( *\)imagePullPolicy:.*/&\n\1env:\n\1  - {name: MODE, value: live}\n\1  {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}/' shop/templates/deployment.yaml
helm install shop ./shop --namespace "$NS" --set resources.limits.memory=128Mi,resources.limits.cpu=1 --set 'extraEnv[0].name=ZONE,extraEnv[0].value=north'
k set image deployment/shop shop=nginx:1.27.1
k patch deployment shop -p '{"spec": {"replicas": 4}}'
k set resources deployment/shop --limits memory=1Gi
k set env deployment/shop DEBUG=true
