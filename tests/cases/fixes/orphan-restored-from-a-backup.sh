# A backup brings back an object that revision 1 declared. Only the backup tool has written it, as with a mirrored
# copy, which no revision declared and which is no orphan.
# expect: drift-orphan ConfigMap/web "Revision 1 declared" "delete configmap/web"
# fix: works
web_chart | release web
k get configmap web -o yaml | grep -v -e resourceVersion: -e uid: >backup.yaml
deployment web | release web 2.0.0
k create --field-manager velero-server -f backup.yaml
sed 's/^  name: web/  name: mirrored/' backup.yaml | k create --field-manager reflector -f -
