# Gateways and workers, on a Temporal and a PostgreSQL that you already run. Replace each word in capitals,
# create the secrets that docs/scale.md lists, then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: eclusa
resources: [account.yaml, gateway.yaml, worker.yaml]
images:
  - name: eclusa
    newName: REGISTRY/eclusa
    newTag: TAG
configMapGenerator:
  - name: eclusa
    literals:
      - ECLUSA_TEMPORAL_ADDRESS=TEMPORAL_HOST:7233
      - ECLUSA_TEMPORAL_NAMESPACE=eclusa
      - ECLUSA_TEMPORAL_WEB_URL=https://TEMPORAL_WEB_HOST
      - ECLUSA_BIGQUERY_PROJECT=PROJECT
      - ECLUSA_BIGQUERY_LOCATION=US
      - ECLUSA_CATALOG_URL_FILE=/secrets/backends/catalog-url
      # To keep low-latency copies outside the catalog's database, add this file to the secret eclusa-backends:
      # - ECLUSA_LOW_LATENCY_URL_FILE=/secrets/backends/low-latency-url
      # For batch loads, uploads and API sources, with the bucket that gcp/landing.sh makes:
      # - ECLUSA_LANDING=gs://BUCKET
      # The private addresses of sources, Git servers and webhooks:
      # - ECLUSA_ALLOW_ADDRESSES=HOST:PORT
      # Uncomment what your Temporal asks for, and add its files to the secret eclusa-backends.
      # - ECLUSA_TEMPORAL_API_KEY_FILE=/secrets/backends/temporal-api-key
      # - ECLUSA_TEMPORAL_CERT=/secrets/backends/temporal.crt
      # - ECLUSA_TEMPORAL_KEY=/secrets/backends/temporal.key
