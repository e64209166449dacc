# Helm still reads a record that has lost these labels, so what it declares is no orphan.
# expect: none
deployment web | release shop
{ deployment web; deployment api; } | release shop 2.0.0
k label secret sh.helm.release.v1.shop.v2 version- status-
helm history shop --namespace "$NS" | grep '^2.*deployed'
