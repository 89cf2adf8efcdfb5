# Needs OMETHI_URL (the public https address) and POSTGRES_PASSWORD (letters and digits). See docs/deployment.md.
x-omethi: &omethi
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  environment:
    OMETHI_URL: ${OMETHI_URL:?}
    DATABASE_URL: postgres://omethi:${POSTGRES_PASSWORD:?}@postgres/omethi
    CELERY_BROKER_URL: redis://redis/0
    # Without a value, each is passed on only if it is set.
    OMETHI_HOSTS:
    OMETHI_SECRET_KEY:
    OMETHI_TIME_ZONE:
    OMETHI_API_RATE:
    OMETHI_VECTORS:
    OMETHI_TRANSFORMER_MODEL:
    OMETHI_SENTENCE_MODEL:
    OMETHI_ENGLISH_BERT_MODEL:
    OMETHI_ENGLISH_SENTENCE_MODEL:
    OMETHI_ENGLISH_ENTAILMENT_MODEL:
    OMETHI_EMBEDDINGS_URL:
    OMETHI_EMBEDDINGS_MODEL:
    OMETHI_EMBEDDINGS_KEY:
  volumes:
    - home:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *omethi
    command: serve --host 0.0.0.0 --no-workers
    # Only the TLS proxy on this machine should reach it.
    ports:
      - 127.0.0.1:8000:8000
  quick:
    <<: *omethi
    command: worker --queues quick
  slow:
    <<: *omethi
    command: worker --queues slow
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: omethi
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --username omethi --host 127.0.0.1
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only job ids, which are sent again if lost.
    command: redis-server --save ""

volumes:
  home:
  database:
