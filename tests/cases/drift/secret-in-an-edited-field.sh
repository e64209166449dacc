# A password in an env value and in a URL is changed by hand. Neither the findings nor their fixes show one.
# expect: drift-changed Deployment/web DB_PASSWORD
# expect: drift-changed Deployment/web DB_URL
# never: pw-old pw-new url-old url-new
# fix: works
deployment web 'env: [{name: DB_PASSWORD, value: pw-old}, {name: DB_URL, value: "postgres://shop:url-old@db/shop"}]' | release shop
k set env deployment/web DB_PASSWORD=pw-new DB_URL=postgres://shop:url-new@db/shop
