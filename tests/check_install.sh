#!/usr/bin/env bash
# Installs the project into a clean environment outside the checkout, then learns and runs a model there.
# Usage: check_install.sh wheel|git
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
python=$checkout/.venv/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if [ "$1" = wheel ]; then
    "$python" -m build --outdir dist "$checkout" >build.log 2>&1 || { cat build.log; exit 1; }  # by way of the sdist
    source=$(echo dist/*.whl)
else
    source=git+file://$checkout
fi
"$python" -m venv env
env/bin/python -m pip install --quiet "$source"

export GDL_CACHE=$scratch/cache
cp -r "$checkout/examples" .
env/bin/gdlc learn examples/molecules.csv -o model.gdl --top 0
env/bin/gdlc run model.gdl examples/candidates.smi | grep ',active,'
env/bin/gdlc report model.gdl examples/molecules.csv -o report.html
if env/bin/gdlc compare ba-shapes 2>refusal.txt; then exit 1; fi
grep "pip install" refusal.txt
