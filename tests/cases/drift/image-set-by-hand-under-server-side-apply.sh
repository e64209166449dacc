# Setting a field back leaves it with kubectl, so the upgrade that next changes it is refused. The fix says so.
# needs: helm>=4
# expect: drift-changed Deployment/web hotfix fails --force-conflicts
# fix: works
deployment web | release shop
k set image deployment/web '*=registry.example/web:hotfix'
