# docker compose up       serves on the CPU
# docker compose up gpu   serves on an NVIDIA GPU
x-service: &service
  ports:
    - "127.0.0.1:8000:8000"
  environment:
    - TERCET_API_KEY
    - TERCET_WORKERS
  restart: unless-stopped
  stop_grace_period: 2m

services:
  cpu:
    <<: *service
    build:
      context: .
      target: cpu

  gpu:
    <<: *service
    profiles: [gpu]
    build:
      context: .
      target: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
