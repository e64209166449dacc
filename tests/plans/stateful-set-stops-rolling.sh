# The server gave the StatefulSet a rollingUpdate, which the new type does not allow.
set_of() { echo "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {serviceName: db, $1 selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: 'db:1'}]}}}}"; }
set_of '' | release web
set_of 'updateStrategy: {type: OnDelete},' | chart web 2.0.0
