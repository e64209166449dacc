# A failed revision's label stays in a Service's selector, since the upgrade after it starts from the deployed revision.
# needs: helm<4
# expect: selector-unmatched Service/web patch
# fix: works
web_chart | release web
web_chart | sed 's/{app: web}/{app: web, tier: front}/' | fails release web 2.0.0
web_chart | release web 3.0.0
