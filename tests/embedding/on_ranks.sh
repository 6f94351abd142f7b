#!/bin/bash
# Runs a program on 1, 2 and 3 ranks of this machine, over shared memory.
set -euo pipefail

export HOME=$TEST_TMPDIR INGOT_THREADS=1
for ranks in 1 2 3; do
  mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 120 -n $ranks \
    --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none \
    --mca plm isolated "$@"
done
