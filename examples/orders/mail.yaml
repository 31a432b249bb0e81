# Mail goes through a queue in the database. It is stored in the transaction of what it tells of, and a worker sends it
# afterwards. So a mail server that is down delays no request, and loses no mail.
kind: Jobs.Table
metadata: { name: jobs }
table: jobs
---
kind: Jobs.Queue
metadata: { name: outbox }
connection: !ref db
schema: !ref schema
table: !ref jobs
name: outbox
retention: 7d
messageType:
  type: object
  required: [to, subject, text]
  properties: { to: { type: string }, subject: { type: string }, text: { type: string } }
---
# This kind refuses to run outside a transaction.
kind: QueueSql.Enqueue
metadata: { name: sendLater }
queue: !ref outbox
---
kind: Queue.Worker
metadata: { name: sender }
queue: !ref outbox
invoke: !ref mailer
inputs:
  to: !cel message.to
  subject: !cel message.subject
  text: !cel message.text
  # A pod may die just after sending. By this header a mailbox knows the repeat.
  headers: { Message-ID: !interpolate "<${{ delivery.messageId }}@orders.example.com>" }
concurrency: 4
timeout: 1m
retry: { attempts: 30, initialDelay: 1s, maxDelay: 1h, nonRetryable: [ERR_MAIL_REJECTED] }
--- !if
metadata: { name: mailer }
if: !cel variables.mailHost != null
then:
  kind: Mail.Smtp
  host: !cel variables.mailHost
  port: !cel variables.mailPort
  starttls: !cel variables.mailTls
  from: !cel variables.mailFrom
  auth: !if
    if: !cel secrets.mailPassword != null
    then: { user: !cel variables.mailFrom, pass: !cel secrets.mailPassword }
else:
  kind: Telo.Sequence
  steps:
    - name: noted
      invoke: !ref Log.emit
      inputs: { level: warn, message: "Without MAIL_HOST, a mail was not sent", attributes: { mail.subject: !cel inputs.subject } }
