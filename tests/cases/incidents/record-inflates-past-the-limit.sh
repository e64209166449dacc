# A record of 200 KB unpacks to 200 MB. It is refused by name, and the release beside it is still checked.
# expect: release-unreadable billing '64 MiB'
# expect: drift-missing Deployment/web
# exit: 2
deployment billing | release billing
deployment web | release shop
rewrite_release billing 1 'r["info"]["notes"] = " " * 200_000_000'
k delete deployment web
