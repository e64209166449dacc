# An upgrade changes a Service's selector and fails on its Deployment. The way back has to restore traffic.
# expect: immutable-change Deployment/web
# expect: release-failed
# expect: selector-unmatched Service/web 'rollback web 1'
# then: helm rollback web 1 --namespace "$NS"
web_chart | release web
web_chart | sed 's/{app: web}/{app: web, tier: front}/' | fails release web 2.0.0
