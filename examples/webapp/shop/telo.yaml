# All that a team writes.
kind: Telo.Application
metadata: { name: Shop }
imports: { Platform: ../platform/webapp }
variables:
  image: { env: IMAGE, type: string, default: "nginxinc/nginx-unprivileged:1.27" }
  public: { env: PUBLIC, type: boolean, default: false }
---
kind: Platform.WebApp
metadata: { name: storefront }
public: !cel variables.public
tracks:
  - { name: stable, image: !cel variables.image, replicas: 2 }
  - { name: canary, image: !cel variables.image }
