# Flux's Helm will not take over a ConfigMap that somebody made with kubectl, and only the HelmRelease says so.
# needs: k8s>=1.25
# expect: release-failed 'ConfigMap limits' meta.helm.sh/release-name
# fix: works
# then: { config_map settings; config_map limits; } | flux_release shop 2.0.0 && ready helmrelease/shop True UpgradeSucceeded Upgraded
helm_release shop
config_map settings | flux_release shop 1.0.0
k create configmap limits --from-literal mode=live
error=$({ config_map settings; config_map limits; } | flux_release shop 2.0.0 2>&1 | grep 'cannot be imported' | sed 's/"/\\"/g') || true
ready helmrelease/shop False UpgradeFailed "$error"
