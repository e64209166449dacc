# The chart turns to Recreate, and a server-side apply leaves the rollingUpdate that the server once filled in.
# needs: helm>=4 k8s>=1.22
# expect: release-failed Recreate
# allow: field-invalid Deployment/web
# fix: works
# then: helm upgrade web ./web -n $NS
deployment web | release web
deployment web | sed 's/replicas: 2/&\n  strategy: {type: Recreate}/' >template
fails_with 'may not be specified when strategy' release web 2.0.0 <template
