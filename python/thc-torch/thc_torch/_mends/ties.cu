// The order in which old PyTorch left equal values on a GPU, which follows from a bitonic network's size and from
// its exchanging them. A block sorts a row, with two places for each thread. KEY is defined when this is compiled.

// NaN is the greatest.
__device__ bool is_less(KEY a, KEY b) { return a < b || (a == a && b != b); }

extern "C" __global__ void __launch_bounds__(1024)
    sort_rows(const KEY *keys, long long *order, long long count, long long descending) {
  __shared__ KEY row[2048];
  // An index from `count` on is padding, and sorts last.
  __shared__ int indices[2048];
  const int places = 2 * blockDim.x;
  for (int place = threadIdx.x; place < places; place += blockDim.x) {
    indices[place] = place;
    if (place < count) row[place] = keys[blockIdx.x * count + place];
  }
  for (int run = 2; run <= places; run *= 2) {
    for (int gap = run / 2; gap > 0; gap /= 2) {
      __syncthreads();
      const int low = 2 * threadIdx.x - (threadIdx.x & (gap - 1));
      const int a = indices[low], b = indices[low + gap];
      const bool is_in_order =
          b >= count || (a < count && (descending ? is_less(row[b], row[a]) : is_less(row[a], row[b])));
      const bool runs_backward = low & run;
      if (is_in_order == runs_backward) {
        indices[low] = b;
        indices[low + gap] = a;
      }
    }
  }
  __syncthreads();
  for (int place = threadIdx.x; place < count; place += blockDim.x) order[blockIdx.x * count + place] = indices[place];
}
