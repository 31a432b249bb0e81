{{/* A cluster has one operator, so names do not depend on the release. */}}
{{- define "telo.selector" -}}
app.kubernetes.io/name: telo-operator
{{- end }}

{{- define "telo.labels" -}}
{{ include "telo.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "telo.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* `helm upgrade --reuse-values` brings no defaults for values that the release did not have. */}}
{{- define "telo.undoNamespace" -}}
{{ .Values.undoNamespace | default "telo-undo" }}
{{- end }}
