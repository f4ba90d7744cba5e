# The configuration that docker-compose.yml mounts. Every section is optional: see docs/configuration.md.
#
# rules:
#   resize-stalled: { grace: 30m }
