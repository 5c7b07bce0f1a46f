#!/usr/bin/env bash
# The simulations behind docs/benchmarks.md. Usage: strategies.sh OUT
set -euo pipefail
out=$1 best=$RAYAL_CORPORA/best hours=$(dirname "$0")/hours.py

python "$hours" "$out/best" best --trials 3
python "$hours" "$out/queries" queries --trials 2 --rounds 8
python "$hours" "$out/chinese" chinese --trials 5 --rounds 4

rayal simulate paper --train "$best/seed.txt" --validation "$best/validation.txt" --test "$best/test.txt" \
  --gold "$best/pool-*" --out "$out/paper"
rayal simulate covtype --data "$RAYAL_CORPORA/covtype/covtype-partial.data.gz" --out "$out/covtype"
