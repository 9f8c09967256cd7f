# A gateway and two workers on one host, with Temporal and PostgreSQL. The warehouse is your BigQuery project.
# Copy env.example to .env and fill it in, then: docker compose up --build
name: eclusa

x-eclusa: &eclusa
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # So that it may read your credentials' file.
  user: ${HOST_UID:?the output of id -u}
  secrets: [google-credentials]
  volumes: [/tmp]
  stop_grace_period: 45s
  depends_on:
    temporal-namespace:
      condition: service_completed_successfully

x-backends: &backends
  ECLUSA_CATALOG_URL: postgres://eclusa:${CATALOG_PASSWORD:?see env.example}@postgres:5432/eclusa?sslmode=disable
  ECLUSA_LOW_LATENCY_URL: ${LOW_LATENCY_URL:-}
  ECLUSA_SECRET_KEY: ${SECRET_KEY:?see env.example}
  ECLUSA_TEMPORAL_ADDRESS: temporal:7233
  ECLUSA_TEMPORAL_TLS: "false"
  ECLUSA_TEMPORAL_WEB_URL: http://127.0.0.1:8471
  ECLUSA_BIGQUERY_PROJECT: ${BIGQUERY_PROJECT:?see env.example}
  ECLUSA_BIGQUERY_LOCATION: ${BIGQUERY_LOCATION:?see env.example}
  ECLUSA_LANDING: ${LANDING:-}
  ECLUSA_ALLOW_ADDRESSES: ${ALLOW_ADDRESSES:-}
  GOOGLE_APPLICATION_CREDENTIALS: /run/secrets/google-credentials

services:
  gateway:
    <<: *eclusa
    command: [gateway, "--listen=:8470", "--metrics-listen=:8472"]
    environment:
      <<: *backends
      ECLUSA_OPERATOR_KEY: ${OPERATOR_KEY:?see env.example}
    ports: ["127.0.0.1:8470:8470"]

  worker:
    <<: *eclusa
    command: [worker, "--listen=:8472"]
    environment: *backends
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    restart: unless-stopped
    # Room for Temporal's pools and for every gateway's and worker's.
    command: [postgres, -c, max_connections=400]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_ADMIN_PASSWORD:?see env.example}
      CATALOG_PASSWORD: ${CATALOG_PASSWORD}
      TEMPORAL_PASSWORD: ${TEMPORAL_PASSWORD:?see env.example}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      # Over TCP, which opens only once databases.sql has run.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 60

  temporal-schema:
    image: temporalio/admin-tools:1.32.1
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: ${TEMPORAL_PASSWORD}
    command:
      - sh
      - -ec
      - |
        temporal-sql-tool --db temporal setup-schema -v 0.0
        temporal-sql-tool --db temporal update-schema -d /etc/temporal/schema/postgresql/v12/temporal/versioned
        temporal-sql-tool --db temporal_visibility setup-schema -v 0.0
        temporal-sql-tool --db temporal_visibility update-schema -d /etc/temporal/schema/postgresql/v12/visibility/versioned
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    image: temporalio/server:1.32.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_PASSWORD}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    volumes: ["./temporal.yaml:/etc/temporal/dynamic.yaml:ro"]
    depends_on:
      temporal-schema:
        condition: service_completed_successfully

  temporal-namespace:
    image: temporalio/admin-tools:1.32.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - sh
      - -c
      - |
        for try in $$(seq 60); do
          temporal operator namespace describe --namespace eclusa && exit 0
          temporal operator namespace create --namespace eclusa --retention 30d
          sleep 2
        done
        exit 1
    depends_on: [temporal]

  temporal-web:
    image: temporalio/ui:2.55.0
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: eclusa
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    # It asks for no key.
    ports: ["127.0.0.1:8471:8080"]
    depends_on: [temporal]

secrets:
  google-credentials:
    file: ${GOOGLE_CREDENTIALS_FILE:?see env.example}

volumes:
  postgres:
