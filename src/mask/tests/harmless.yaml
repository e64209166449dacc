# Settings that sound or look secret. A number after the mark stands for so many hexadecimal digits.
- env:
    LLM_MAX_TOKENS: "4096"
    MAX_TOKEN: 8192
    TOKENS_PER_MINUTE: "90000"
    TOKEN_EXPIRATION: 15m
    TOKEN_ISSUER: auth-service
    TOKEN_URL: https://login.example.com/oauth2/token
    REFRESH_TOKEN: 30d
    TOKENIZER: cl100k_base
    SORT_KEY: created_at
    PARTITION_KEY: tenant-id
    CACHE_KEY: user-profile
    CACHE_KEY_PREFIX: shop-v2
    DEDUP_KEY: order_id
    KEY_SIZE: "2048"
    PROXY_PASS: http://backend:8080
    PASSWORD_MIN_LENGTH: "12"
    PASSWORD_ENCRYPTION: scram-sha-256
    PASSWORD_HASHER: argon2
    PASSWORD_FILE: /run/secrets/db
    SALT_ROUNDS: "10"
    ALLOW_EMPTY_PASSWORD: "yes"
    SECRET_BACKEND: aws-secrets-manager
    SECRETS_MANAGER_REGION: eu-west-1
    SECRET_STORE: vault
    AUTH: oidc
    AUTH_MODE: client-credentials
    GOOGLE_APPLICATION_CREDENTIALS: /var/secrets/google/key.json
    KUBECONFIG: /etc/kube/config
    TLS_KEY: /etc/tls/tls.key
    PWD: /app
    SESSION_COOKIE_NAME: shop-session
    API_KEY_HEADER: X-Api-Key
    KEYCLOAK_REALM: shop-prod
    KMS_KEY_ID: §uuid
    KMS_KEY: arn:aws:kms:eu-west-1:123456789012:key/§uuid
    AZURE_TENANT_ID: §uuid
    AUTHORITY: https://login.microsoftonline.com/§uuid/v2.0
    GIT_COMMIT: §40
    GIT_SHA: §40
    APP_VERSION: 1.4.2+§40
    SENTRY_RELEASE: §40
    LICENSE: Apache-2.0
    ROUTING_KEY: orders.created
    S3_KEY: reports/2026/q1.csv
    JWT_ALG: RS256
    SCRIPT: https://raw.githubusercontent.com/shop/cart/§40/install.sh
    SUMS: §64  cart.tar.gz
    CONFIG_HASH: §32
    SOURCE: https://github.com/shop/cart/commit/§40
    WORKER: registry.example.com/shop/worker:main-§40
    SUBNETS: subnet-§17,subnet-§17
    DB: shop.c9akciq32xyz.eu-west-1.rds.amazonaws.com:5432
    LB: §32-1234567890.eu-west-1.elb.amazonaws.com
    CIPHERS: ECDHE-RSA-AES128-GCM-SHA256:TLS_CHACHA20_POLY1305_SHA256
    JAVA_OPTS: -XX:+UseG1GC -XX:MaxRAMPercentage=75.0 -XX:+HeapDumpOnOutOfMemoryError -Dlog4j2.formatMsgNoLookups=true
    DATES: "yyyy-MM-dd'T'HH:mm:ss.SSSXXX 2026-01-02T03:04:05Z 20260102T030405Z"
    MODEL: meta-llama/Llama-3.1-70B-Instruct-AWQ-INT4
    SSL: ELBSecurityPolicy-TLS13-1-2-2021-06
    MACHINE: Standard_D4ds_v5 m7gd.16xlarge x86_64-unknown-linux-gnu
- {image: {repository: shop/cart, tag: §40, digest: "sha256:§64"}, caBundle: §pem64, tls: {crt: "§pem"}, roots: §pem64}
- {auth: {existingSecret: db-login, secretKeys: {adminPasswordKey: postgres-password}, username: shop, database: shop-db}}
- {tlsSecret: shop-tls, secret: {create: true, name: shop}, topologyKey: kubernetes.io/hostname}
- {resources: {limits: {cpu: 500m, memory: 1Gi}}, tolerations: [{key: spot-instance, operator: Exists}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web-§32
    uid: §uuid
    labels: {objectset.rio.cattle.io/hash: §40, controller-uid: §uuid, app.kubernetes.io/version: §40}
    annotations:
      checksum/secret: §64
      example.com/secret-hash: §64
      argocd.argoproj.io/tracking-id: "db-secret:apps/Deployment:shop/web-§32"
      nginx.ingress.kubernetes.io/auth-secret: basic-auth
      vault.hashicorp.com/agent-inject-secret-db: database/creds/shop
      kubernetes.io/change-cause: deploy of commit §40
  spec:
    template:
      spec:
        containers:
          - name: app
            image: shop/cart:§40@sha256:§64
            args: [--token-ttl, 15m, --password-file=/run/db, --password, $(DB_PASSWORD), --secret-name, shop-tls]
            env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db-login, key: db-pass}}}]
        volumes: [{name: tls, secret: {secretName: shop-tls, defaultMode: 420, items: [{key: tls-key, path: key}]}}]
- apiVersion: v1
  kind: Event
  involvedObject: {name: web-7d9f8b6c54-x7k2p, uid: §uuid}
  message: |
    Back-off restarting failed container app in pod web-7d9f8b6c54-x7k2p_shop(§uuid)
    MountVolume.SetUp failed for volume "pvc-§uuid" : secret "db-login" not found
    couldn't find key db-password in Secret shop/db-login
    Failed to pull image "registry.example.com/shop/cart:§40"
    password authentication failed for user "shop"
    regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?'
    Applied revision: main@sha1:§40
- conf: |
    proxy_pass http://backend;
    fastcgi_pass php:9000;
    proxy_pass_header Authorization;
    proxy_set_header Authorization $http_authorization;
    ssl_certificate_key /etc/tls/tls.key;
    auth_basic "Staff only";
    password_encryption = scram-sha-256
    bearer_token_file: /var/run/secrets/kubernetes.io/serviceaccount/token
    max_tokens: 4096
    token_ttl = 1h
    password: ${DB_PASSWORD}
    client_secret = $__file{/etc/secrets/oauth}
    clientSecret: $dex.github.clientSecret
    password: {{ .Values.password | quote }}
    export PASSWORD=$(kubectl get secret db -o jsonpath="{.data.password}" | base64 -d)
    redis-cli -a "$REDIS_PASSWORD" ping
    mysql -p"${MYSQL_PASSWORD}" -e 'select 1'
    mkdir -p /data && curl -u "$USER:$TOKEN" https://example.com
    if [ "$token" == "fresh-one" ]; then exit; fi
    Time_Key time
    Message_Key log-line
# Plain settings in a Secret are not hidden elsewhere, and a poor password does not hide what is spelled like it.
- - apiVersion: v1
    kind: Secret
    stringData:
      server: https://kubernetes.default.svc
      where: eu-west-1
      password: password
      admin-password: postgres
      environment: production
      pull: IfNotPresent
      app.yaml: "wait: 30s\nreceiver: team-payments\nsmarthost: smtp.example.com:587\nurl: http://loki:3100/loki/api/v1/push"
  - config: {wait: 30s, receiver: team-payments, smarthost: "smtp.example.com:587", url: "http://loki:3100/loki/api/v1/push"}
    stage: production
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    spec: {destination: {server: "https://kubernetes.default.svc"}, password: {name: a}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: postgres-0}
    spec: {containers: [{name: a, image: "1.dkr.ecr.eu-west-1.amazonaws.com/postgres:16", imagePullPolicy: IfNotPresent}]}
- - {apiVersion: v1, kind: Secret, metadata: {name: db-login}}
  - {database: {secret: db-login}}
