apiVersion: apps/v1
kind: Deployment
metadata:
  name: eclusa-worker
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: eclusa, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: eclusa, app.kubernetes.io/component: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8472"}
    spec:
      serviceAccountName: eclusa
      enableServiceLinks: false
      # More than the drain's timeout, and the 10 seconds that interrupted stages have to return.
      terminationGracePeriodSeconds: 100
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: eclusa, app.kubernetes.io/component: worker}
      containers:
        - name: worker
          image: eclusa
          envFrom:
            - configMapRef: {name: eclusa}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 3Gi}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 10
            timeoutSeconds: 5
          args: [worker, --json, "--listen=:8472", --drain-timeout=60s]
          env:
            - {name: ECLUSA_SECRET_KEY_FILE, value: /secrets/keys/secret-key}
          ports:
            - {name: probes, containerPort: 8472}
          volumeMounts:
            - {name: backends, mountPath: /secrets/backends, readOnly: true}
            - {name: keys, mountPath: /secrets/keys, readOnly: true}
            - {name: temporary, mountPath: /tmp}
      volumes:
        - {name: backends, secret: {secretName: eclusa-backends, defaultMode: 0440}}
        # Workers open sources' and subscriptions' secrets. They have no use for the operator's key.
        - {name: keys, secret: {secretName: eclusa-keys, defaultMode: 0440, items: [{key: secret-key, path: secret-key}]}}
        # Holds a copy of each Parquet file or workbook that is being read.
        - {name: temporary, emptyDir: {sizeLimit: 20Gi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: eclusa-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: eclusa, app.kubernetes.io/component: worker}
