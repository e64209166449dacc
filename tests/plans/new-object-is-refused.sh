# A number in stringData is refused. Helm stops at an object that it cannot create.
web_chart | release web
{ web_chart | sed s/web:1.0/web:2.0/; printf -- '---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {port: 5432}}\n'; } | chart web 2.0.0
