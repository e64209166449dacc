# Helm 3 cuts twelve pods back to two; Helm 4 refuses.
# finds: edit-reverted
# needs: k8s>=1.22
web_chart | release web
k autoscale deployment web --min 2 --max 20
k patch deployment web --subresource scale --type merge --field-manager kube-controller-manager --patch '{"spec": {"replicas": 12}}'
web_chart | sed 's/mode: live/mode: fast/' | chart web 2.0.0
