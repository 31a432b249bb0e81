apiVersion: apps/v1
kind: Deployment
metadata:
  name: telo-manager
  namespace: {{ .Release.Namespace }}
  labels: {{- include "telo.labels" . | nindent 4 }}
spec:
  {{- if .Values.state.enabled }}
  replicas: 1
  {{- else }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- /* With a volume, the old pod must go before the new one can mount it. */}}
      maxSurge: {{ ternary 0 1 .Values.state.enabled }}
      maxUnavailable: {{ ternary 1 0 .Values.state.enabled }}
  selector:
    matchLabels: {{- include "telo.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "telo.selector" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: telo-manager
      terminationGracePeriodSeconds: 60
      enableServiceLinks: false
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        {{- if .Values.state.enabled }}
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "telo.selector" . | nindent 14 }}
      containers:
        - name: manager
          image: {{ include "telo.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --leader-elect
            - --state-namespace=$(POD_NAMESPACE)
            - --metrics-bind-address=:8443
            - --health-probe-bind-address=:8081
            {{- if .Values.state.enabled }}
            - --state-dir=/var/lib/telo
            {{- end }}
            {{- if or .Values.state.enabled (.Values.files).enabled }}
            - --runner-claim-size={{ (.Values.files).size | default .Values.state.size }}
            {{- with (.Values.files).storageClassName | default .Values.state.storageClassName }}
            - --runner-claim-class={{ . }}
            {{- end }}
            {{- end }}
            {{- with .Values.runtimeImage }}
            - {{ printf "--runtime-image=%s" . | quote }}
            {{- end }}
            {{- with .Values.runnerPullSecrets }}
            - {{ printf "--runner-pull-secrets=%s" (join "," .) | quote }}
            {{- end }}
            {{- with .Values.allowEgress }}
            - {{ printf "--allow-egress=%s" (join "," .) | quote }}
            {{- end }}
            {{- with .Values.fluxSourceHost }}
            - {{ printf "--flux-source-host=%s" . | quote }}
            {{- end }}
            {{- if ne (include "telo.undoNamespace" .) "telo-undo" }}
            - --undo-namespace={{ .Values.undoNamespace }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            {{- if dig "requests" "memory" "" (.Values.resources | default dict) }}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef:
                  resource: requests.memory
            {{- end }}
          ports:
            - name: metrics
              containerPort: 8443
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          {{- if .Values.state.enabled }}
          volumeMounts:
            - name: state
              mountPath: /var/lib/telo
      volumes:
        - name: state
          persistentVolumeClaim:
            claimName: {{ .Values.state.existingClaim | default "telo-state" }}
          {{- end }}
