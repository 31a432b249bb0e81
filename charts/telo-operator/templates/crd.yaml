{{- /* They are templates because Helm never upgrades what is in crds/. */}}
{{- if .Values.crd.install }}
{{- range $text := .Files.Get "generated/crd.yaml" | splitList "\n---\n" }}
{{- $crd := fromYaml $text }}
{{- if $.Values.crd.keep }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- $_ := set $crd.metadata.annotations "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
