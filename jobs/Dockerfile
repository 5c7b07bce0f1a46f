# The image for kuberay.yaml. From the repository's root:
#   make wheel && docker build -f jobs/Dockerfile -t REGISTRY/rayal:TAG dist
FROM rayproject/ray:2.61.0-py311-cpu
COPY --chown=ray . /tmp/rayal/
RUN sh /tmp/rayal/install.sh cpu
