# A Job's pods cannot change. The ConfigMap ahead of it is changed all the same, and the dropped Secret is not deleted.
job() { echo "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'migrate:$1'}]}}}}"; }
{ web_chart; echo ---; job 1; printf -- '---\n{apiVersion: v1, kind: Secret, metadata: {name: old}}\n'; } | release web
{ web_chart | sed 's/mode: live/mode: fast/'; echo ---; job 2; } | chart web 2.0.0
