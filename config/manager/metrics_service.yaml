apiVersion: v1
kind: Service
metadata:
  name: telo-manager-metrics
spec:
  selector:
    app.kubernetes.io/name: telo-operator
  ports:
    - name: metrics
      port: 8443
      targetPort: metrics
