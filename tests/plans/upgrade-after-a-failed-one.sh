# The upgrade starts from revision 1: what only the failed revision added stays, and an object that it created is adopted.
extra() { printf -- '---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}\n' "$@"; }
web_chart | release web
{ web_chart | sed 's/{app: web}/{app: shop}/; s/mode: live/mode: live, trial: "1"/'; extra taken 'a: b, c: d'; extra left ''; } | fails release web 2.0.0
{ web_chart; extra taken 'a: x'; } | chart web 3.0.0
