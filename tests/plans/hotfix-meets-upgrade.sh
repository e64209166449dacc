# The new chart only changes the ConfigMap. Helm 3 also undoes the hand-set image; Helm 4 refuses. The added variable stays.
# finds: edit-reverted
web_chart | release web
k set image deployment/web app=web:1.0-hotfix
k set env deployment/web DEBUG=1
web_chart | sed 's/mode: live/mode: fast/' | chart web 2.0.0
