kind: Billing.Discount
metadata: { name: sale }
percent: 10
