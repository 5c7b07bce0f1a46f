# The image for kuberay.yaml. From the repository's root:
#   python -m build --wheel && docker build -f jobs/Dockerfile -t REGISTRY/rayal:0.1.0 .
FROM rayproject/ray:2.61.0-py311-cpu
COPY constraints.txt dist/rayal-*.whl /tmp/rayal/
RUN pip install --no-cache-dir --constraint /tmp/rayal/constraints.txt "$(ls /tmp/rayal/rayal-*.whl)[s3]"
