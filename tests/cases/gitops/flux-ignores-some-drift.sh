# The HelmRelease ignores one field of some objects, and one object opts out whole. Any other edit is still drift.
# expect: drift-changed Deployment/web image 'source that Flux applies'
# expect-info: drift-changed Deployment/web replicas driftDetection.ignore
# expect-info: drift-changed Deployment/scratch 'driftDetection: disabled'
# fix: works
helm_release shop 'driftDetection: {mode: warn, ignore: [{paths: [/spec/replicas], target: {kind: Deployment, name: "w.*"}}]}'
{ deployment web; deployment scratch | stamp annotate helm.toolkit.fluxcd.io/driftDetection=disabled; } | flux_release shop 1.0.0
k patch deployment web -p '{"spec": {"replicas": 9}}'
k set image deployment/web deployment/scratch app=registry.example/other:1
