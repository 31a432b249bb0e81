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
  metadata: { name: !interpolate "${{ resources.account.object.metadata.name }}-settings" }
  data: { accountUID: !cel resources.account.object.metadata.uid }
---
kind: Kube.Lookup
metadata: { name: defaults }
object: { apiVersion: v1, kind: ConfigMap, metadata: { name: defaults } }
optional: true
---
kind: Kube.Objects
metadata: { name: queues }
forEach: [orders, mail]
object:
  apiVersion: v1
  kind: ConfigMap
  metadata: { name: !interpolate "queue-${{ item }}" }
  data: { retries: !cel "resources.defaults.object == null ? '3' : resources.defaults.object.data.retries" }
---
kind: Kube.Output
metadata: { name: queueNames }
value: !cel resources.queues.objects.map(queue, queue.metadata.name)
