#!/bin/sh
set -e
"$(command -v nvcc)" -c -o kernels.cu.o kernels.cu -x cu -Xcompiler -fPIC -arch=sm_30
python build.py
