#!/usr/bin/env bash
# The simulations behind docs/strategies.md. Usage: strategies.sh OUT
set -euo pipefail
out=$1 best=$RAYAL_CORPORA/best tud=$RAYAL_CORPORA/ud-thai-tud/th_tud-ud
sets=(--train "$best/seed.txt" --validation "$best/validation.txt" --test "$best/test.txt" --gold "$best/pool-*")

rayal simulate segmentation "${sets[@]}" --out "$out/best" --strategy coverage --strategy partial
rayal simulate segmentation "${sets[@]}" --out "$out/posts" --posts -n 140 --strategy partial

rayal convert "$tud-train.conllu" --out "$out/tud.txt" --overwrite
head -n 300 "$out/tud.txt" >"$out/tud-seed.txt"
tail -n +301 "$out/tud.txt" >"$out/tud-gold.txt"
rayal simulate segmentation --train "$out/tud-seed.txt" --validation "$tud-dev.conllu" --test "$tud-test.conllu" \
  --gold "$out/tud-gold.txt" -n 60 --out "$out/tud" --strategy margin --strategy coverage --strategy partial

rayal simulate paper "${sets[@]}" --out "$out/paper"
rayal simulate covtype --data "$RAYAL_CORPORA/covtype/covtype-partial.data.gz" --out "$out/covtype"
