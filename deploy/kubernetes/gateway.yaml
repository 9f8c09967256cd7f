apiVersion: apps/v1
kind: Deployment
metadata:
  name: eclusa-gateway
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: eclusa, app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: eclusa, app.kubernetes.io/component: gateway}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8472"}
    spec:
      serviceAccountName: eclusa
      enableServiceLinks: false
      # More than the drain's delay and timeout together.
      terminationGracePeriodSeconds: 60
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
            matchLabels: {app.kubernetes.io/name: eclusa, app.kubernetes.io/component: gateway}
      containers:
        - name: gateway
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
            # Intake and queries work without Temporal, so its outage must not take every gateway out of service.
            httpGet: {path: "/readyz?exclude=temporal", port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          args: [gateway, --json, "--listen=:8470", "--metrics-listen=:8472", --drain-delay=10s, --drain-timeout=30s]
          env:
            - {name: ECLUSA_OPERATOR_KEY_FILE, value: /secrets/keys/operator-key}
            - {name: ECLUSA_SECRET_KEY_FILE, value: /secrets/keys/secret-key}
            - {name: ECLUSA_TLS_CERT, value: /secrets/tls/tls.crt}
            - {name: ECLUSA_TLS_KEY, value: /secrets/tls/tls.key}
          ports:
            - {name: api, containerPort: 8470}
            - {name: probes, containerPort: 8472}
          volumeMounts:
            - {name: backends, mountPath: /secrets/backends, readOnly: true}
            - {name: keys, mountPath: /secrets/keys, readOnly: true}
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
            - {name: spool, mountPath: /tmp}
      volumes:
        - {name: backends, secret: {secretName: eclusa-backends, defaultMode: 0440}}
        - {name: keys, secret: {secretName: eclusa-keys, defaultMode: 0440}}
        - {name: tls, secret: {secretName: eclusa-tls, defaultMode: 0440}}
        - {name: spool, emptyDir: {sizeLimit: 20Gi}}
---
apiVersion: v1
kind: Service
metadata:
  name: eclusa
  annotations:
    # gRPC needs HTTP/2 all the way from a Google load balancer.
    cloud.google.com/app-protocols: '{"api": "HTTP2"}'
spec:
  selector: {app.kubernetes.io/name: eclusa, app.kubernetes.io/component: gateway}
  ports:
    - {name: api, port: 443, targetPort: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: eclusa-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: eclusa, app.kubernetes.io/component: gateway}
