#!/usr/bin/env bash
# Trains the shipped models: `weights/train.sh DATA RUNS RESNET18`, from the top of the repository.
# DATA holds the pictures that the model cards name. RESNET18 is model.safetensors of
# huggingface.co/timm/resnet18.a1_in1k. Run it again to go on after a stop.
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

rough=$runs/lines-1/lines.safetensors lines=$runs/lines-2/lines.safetensors
train lines 1 --plaster "$runs/plaster" --steps 14000 --batch 12
train lines 2 --plaster "$runs/plaster" --start "$rough" --teacher "$rough" \
  --steps 9000 --batch 12 --rate 0.002 --seed 1
train refine 1 --plaster "$runs/plaster" --lines "$lines" --steps 3000
train damage 1 --backbone "$resnet" --steps 3000
train damage 2 --start "$runs/damage-1/damage.safetensors" \
  --steps 3600 --batch 6 --side 320 --rate 0.0012 --seed 1
python weights/register.py "$lines" "$runs"/{refine-1/refine,damage-2/damage}.safetensors
