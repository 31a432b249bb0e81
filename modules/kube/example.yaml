kind: Telo.Application
metadata: { name: Worker }
imports: { Kube: builtin:kube }
---
kind: Kube.Object
metadata: { name: account }
object: { apiVersion: v1, kind: ServiceAccount, metadata: { name: worker } }
---
# It reads the live account, so it is applied after it and deleted before it.
kind: Kube.Object
metadata: { name: settings }
object:
  apiVersion: v1
  kind: ConfigMap
  metadata: { name: "${{ resources.account.object.metadata.name }}-settings" }
  data: { accountUID: !cel resources.account.object.metadata.uid }
