# The same chart puts back what was deleted by hand, and leaves a restart's annotation alone.
web_chart | release web
k delete service web
k patch configmap web --type json --patch '[{"op": "remove", "path": "/data/mode"}]'
k rollout restart deployment/web
