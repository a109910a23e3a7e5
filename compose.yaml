# Tracedesk on PostgreSQL, for a proxy on this host to put TLS in front of. See docs/deployment.md.
name: tracedesk

services:
  web:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      database:
        condition: service_healthy
    ports:
      - "127.0.0.1:8420:8420"
    volumes:
      - data:/data
    environment:
      TRACEDESK_DATABASE_URL: postgresql://tracedesk@database/tracedesk
      PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
      # The port is published on loopback only, and such connections arrive from the container network's gateway.
      TRACEDESK_PROXIES: ${TRACEDESK_PROXIES:-172.29.84.1}
      # These are passed on if they are set.
      TRACEDESK_URL:
      TRACEDESK_LOG_LEVEL:
      TRACEDESK_RATE_LIMIT:
      TRACEDESK_SSO_ISSUER:
      TRACEDESK_SSO_CLIENT_ID:
      TRACEDESK_SSO_CLIENT_SECRET:
      TRACEDESK_SSO_NAME:
      TRACEDESK_SSO_DOMAINS:
      TRACEDESK_SSO_ROLE:

  database:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    volumes:
      - database:/var/lib/postgresql/data
    environment:
      POSTGRES_USER: tracedesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "tracedesk"]
      interval: 5s
      retries: 12

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.84.0/24
          gateway: 172.29.84.1

volumes:
  data:
  database:
