# serve deploy deploy/ray-cpu.yaml
proxy_location: EveryNode
http_options:
  host: 127.0.0.1 # 0.0.0.0 for a load balancer; set TERCET_API_KEY on every node first
  port: 8000
applications:
  - name: tercet
    import_path: tercet.cluster:app
    runtime_env:
      env_vars: # any TERCET_* setting can go here
        RAY_USAGE_STATS_ENABLED: "0"
    deployments:
      - name: Tercet
        ray_actor_options:
          num_cpus: 1
        autoscaling_config:
          min_replicas: 2
          max_replicas: 16
          target_ongoing_requests: 8
          upscale_delay_s: 10
          downscale_delay_s: 300
        max_queued_requests: 512
        health_check_period_s: 2
        graceful_shutdown_timeout_s: 120 # for long recordings
        logging_config:
          enable_access_log: false # Tercet writes a line of its own for each request
