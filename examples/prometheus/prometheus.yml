global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files: [rules.yml]

scrape_configs:
  - job_name: fencewalk
    # A token with the role viewer.
    authorization: { credentials_file: fencewalk-token }
    # If you give a name here, add it to service.allowedHosts.
    static_configs:
      - targets: ["127.0.0.1:4600"]
