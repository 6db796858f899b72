#!/bin/sh
# Reinforce a barely tuned SmolLM2-135M-Instruct on one-step problems that it sometimes gets right.
#
#     sh examples/training/reinforce.sh FOLDER
#
# If it is stopped, the same command goes on from where it was. docs/guides/training.md has its results.
set -eu
python "$(dirname "$0")/problems.py" "${1:?Name a folder to work in.}"
cd "$1"

head -n 64 sft.jsonl > few.jsonl
workings train collect few.jsonl --model recorded:programs.jsonl --out examples.jsonl
workings train sft examples.jsonl --model local:HuggingFaceTB/SmolLM2-135M-Instruct \
    --learning-rate 1e-3 --batch-size 4 --out tuned

workings eval rl-short.jsonl --model local:tuned --limit 96 --attempts 4 --repairs 0 \
    --max-tokens 40 --concurrency 16 --out tried
workings train rl rl-short.jsonl --model local:tuned --choose-by tried --exclude test.jsonl \
    --steps 16 --attempts 4 --temperature 0.7 --max-tokens 40 --learning-rate 4e-4 \
    --trl per_device_train_batch_size=2 --trl gradient_accumulation_steps=8 --out chosen

for model in tuned chosen; do
    workings eval test-short.jsonl --model "local:$model" --repairs 0 --max-tokens 40 \
        --out "scores/$model"
done
workings eval compare scores/tuned scores/chosen
