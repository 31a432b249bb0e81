kind: Telo.Application
metadata: { name: Dispatch }
imports: { Log: builtin:log }
logging:
  redact: { paths: [customer.phone] }
targets:
  - invoke: !ref Log.emit
    inputs:
      level: info
      message: Parcel sent
      attributes: { parcel: 4711, customer: { name: Ada, phone: "555 0100" } }
