#!/bin/sh
# Teach SmolLM2-135M-Instruct to solve word problems with programs, and score it at each stage.
#
#     sh examples/training/recipe.sh FOLDER [MAWPS]
#
# MAWPS is the folder of a local copy of that set, which is otherwise downloaded. If the recipe is
# stopped, the same command goes on from where it was. docs/guides/training.md has its results.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mawps=${2:+$(cd "$2" && pwd)}
python "$here/problems.py" "${1:?Name a folder to work in.}"
cd "$1"
base=local:HuggingFaceTB/SmolLM2-135M-Instruct

train() {
    workings train "$@" --exclude test.jsonl --exclude dev.jsonl --exclude "mawps${mawps:+=$mawps}"
}

score() {
    name=$1
    shift
    workings eval test.jsonl --repairs 0 --max-tokens 128 --out "scores/test-$name" "$@"
    workings eval mawps ${mawps:+--data "$mawps"} --limit 200 --repairs 0 --max-tokens 128 \
        --out "scores/mawps-$name" "$@"
}

# The programs are the generator's own, passed off as a model's replies.
train collect sft.jsonl --model recorded:programs.jsonl --out examples.jsonl
workings train sft examples.jsonl --model $base --learning-rate 5e-4 --batch-size 4 --out tuned
train rl rl.jsonl --model local:tuned --dev dev.jsonl --steps 60 --attempts 4 --max-tokens 64 \
    --learning-rate 1e-4 --checkpoint-every 5 --out reinforced

score base --model $base --examples shots.jsonl
score tuned --model local:tuned
score reinforced --model local:reinforced
python "$here/table.py" .
