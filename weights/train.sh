#!/usr/bin/env bash
# Trains the shipped models: `weights/train.sh DATA RUNS RESNET18`, from the top of the repository.
# DATA holds the pictures that the model cards name. RESNET18 is model.safetensors of
# huggingface.co/timm/resnet18.a1_in1k. It needs the `teacher` extra.
# Run it again to go on after a stop.
set -euo pipefail
data=$1 runs=$2 resnet=$3
mkdir -p "$runs"/{plaster,intact}

# These twelve patches of "plaster" show painted strokes.
cp -f "$data"/plaster/* "$runs/plaster"
rm -f "$runs"/plaster/{22,23,25,33,35,36,50,58,59,62,63,64}.png
# Every fifth face, and all the modern copies, are kept for scoring.
printf '%s\n' "$data"/intact/faces/* | awk 'NR % 5' | xargs -I{} cp -f {} "$runs/intact"

pictures=(
  --drawings "$data/drawings/dunhuang" --drawings "$data/drawings/cave220"
  --murals "$data/murals" --labels labels --intact "$runs/intact"
)
train() { napari-mural train "$1" -o "$runs/$1-$2" "${pictures[@]}" "${@:3}"; }

lines() { train lines "$1" --plaster "$runs/plaster" --batch 12 "${@:2}"; }
made() { echo "$runs/$1-$2/$1.safetensors"; }

lines 1 --steps 14000
lines 2 --start "$(made lines 1)" --teacher "$(made lines 1)" --steps 9000 --rate 0.002 --seed 1
lines 3 --start "$(made lines 2)" --teacher "$(made lines 2)" --steps 1800 --rate 0.0007 --seed 2
train refine 1 --plaster "$runs/plaster" --lines "$(made lines 2)" --steps 3000
traced=(
  --photos "$data/traced/train/photos" --targets "$data/traced/train/tracings" --pair-share 0.05
  --teacher "$(made lines 3)" --muon
)
lines 4 --start "$(made lines 3)" "${traced[@]}" --steps 11500 --rate 0.002 --seed 3
lines 5 --start "$(made lines 4)" "${traced[@]}" --steps 1400 --rate 0.0006 --seed 4
train refine 2 --start "$(made refine 1)" --plaster "$runs/plaster" --lines "$(made lines 4)" \
  --steps 2800 --rate 0.003 --seed 1

python weights/teacher.py "$data/murals" "$runs/intact" "$runs/teacher"
taught=(--photos "$runs/teacher/photos" --targets "$runs/teacher/targets" --side 256)
train damage 1 --backbone "$resnet" --steps 3000
train damage 2 --start "$(made damage 1)" "${taught[@]}" --steps 3650 --rate 0.0015 --seed 1
train damage 3 --start "$(made damage 2)" "${taught[@]}" --steps 6000 --rate 0.0008 --seed 3
python weights/distil.py "$runs/damage-4" "$(cat <<JSON
{"drawings": ["$data/drawings/dunhuang", "$data/drawings/cave220"],
 "murals": "$data/murals", "labels": "labels", "intact": "$runs/intact",
 "photos": "$runs/teacher/photos", "targets": "$runs/teacher/targets", "start": "$(made damage 3)",
 "side": 256, "batch": 12, "steps": 6000, "rate": 0.001, "muon": true, "seed": 4}
JSON
)"
python weights/register.py "$(made lines 5)" "$(made refine 2)" "$(made damage 4)"
