# The order of variables matters only where one uses another, which must come before it.
# expect: drift-changed Deployment/web reordered
# fix: works
variables='env: [{name: HOST, value: db}, {name: URL, value: "tcp://$(HOST)"}, {name: MODE, value: "$$(HOST)"}]'
{ deployment web "$variables"; deployment api "$variables"; } | release shop
move() { k patch "deployment/$1" --type json --patch "[{\"op\": \"move\", \"from\": \"$env/$2\", \"path\": \"$env/0\"}]"; }
env=/spec/template/spec/containers/0/env
move web 1
move api 2
