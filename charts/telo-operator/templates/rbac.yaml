{{- /* These are the objects of config/rbac, moved to the release's namespace. */}}
{{- range $text := .Files.Get "generated/rbac.yaml" | splitList "\n---\n" }}
{{- with $object := fromYaml $text }}
{{- range $part := append ($object.subjects | default list) $object.metadata }}
{{- if $part.namespace }}{{ $_ := set $part "namespace" $.Release.Namespace }}{{ end }}
{{- end }}
{{- $_ := set $object.metadata "labels" (merge (include "telo.labels" $ | fromYaml) ($object.metadata.labels | default dict)) }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
