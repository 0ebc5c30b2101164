apiVersion: 1
providers:
  - name: Bowerbird
    type: file
    options: { path: /etc/grafana/dashboards }
