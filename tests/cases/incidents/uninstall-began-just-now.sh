# An old release's uninstall began seconds ago, and another's hours ago. Only that one is stuck.
# expect: release-stuck abandoned uninstalling
for name in abandoned going; do deployment $name | release $name; done
rewrite_release abandoned 1 'r["info"].update(status="uninstalling", deleted=r["info"]["last_deployed"])'
backdate abandoned 6
backdate going 900
rewrite_release going 1 "r['info'].update(status='uninstalling', deleted='$(date -u +%FT%TZ)')"
