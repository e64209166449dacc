# A webhook moves an image to a mirror on its way in, which leaves Helm owning a value that it never sent.
# A controller's change to another image has no such excuse.
# expect: drift-changed Deployment/api image-updater
# expect-info: drift-changed Deployment/web admission
{ deployment web; deployment api; } | release shop
rewrite_release shop 1 'r["manifest"] = r["manifest"].replace("registry.example/web", "upstream.example/web")'
k set image deployment/api app=registry.example/api:1.1 --field-manager image-updater
