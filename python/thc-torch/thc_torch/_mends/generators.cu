// Which thread drew which number in old PyTorch, from the Mersenne Twister for graphics processors (Saito and
// Matsumoto, 2013) and from Philox (Salmon and others, 2011). KEY is defined when this is compiled.

// Integers take one word or two, and are below a bound, in which 0 stands for 2^64. A truth's bound has a float's bits.
enum Kind { INTEGER, WIDE_INTEGER, TRUTH, ABOVE_ZERO, BELOW_ONE, NORMAL };

__device__ float above_zero(unsigned word) { return word * 0x1p-32f + 0x1p-33f; }

__device__ KEY as_kind(long long kind, unsigned long long bound, unsigned long long word) {
  if (kind == INTEGER || kind == WIDE_INTEGER) return bound ? word % bound : word;
  if (kind == TRUTH) return above_zero(word) < __uint_as_float(bound);
  const KEY uniform = sizeof(KEY) == sizeof(float) ? above_zero(word) : (word + 1.0) * 0x1p-32;
  return kind == BELOW_ONE && uniform == 1 ? 0 : uniform;
}

__device__ KEY normal_by_inverting(unsigned word) {
  const bool is_mirrored = word > 0x80000000u;
  const unsigned near = is_mirrored ? ~word : word;
  const double tail = sizeof(KEY) == sizeof(float) ? erfcinvf(2 * above_zero(near)) : erfcinv((near + 0.5) * 0x1p-31);
  return (is_mirrored ? tail : -tail) * sqrt(2.0);
}

// One for each block, as cuRAND lists them.
struct Twister {
  unsigned exponent, middle, left, right, recursion[16], tempering[16], unused[16], mask, digest[21];
};
constexpr unsigned STATE_WORDS = 351, RING = 1024;

extern "C" __global__ void seed_twisters(unsigned *states, const Twister *twisters, unsigned long long seed) {
  unsigned *state = states + threadIdx.x * STATE_WORDS;
  const unsigned hidden = twisters[threadIdx.x].recursion[4] ^ twisters[threadIdx.x].recursion[8] << 16;
  const unsigned folded = hidden + (hidden >> 16), filler = (folded + (folded >> 8) & 0xff) * 0x01010101;
  state[0] = unsigned(seed ^ seed >> 32) + threadIdx.x + 1;
  for (unsigned at = 1; at < STATE_WORDS; ++at) {
    state[at] = (at == 1 ? hidden : filler) ^ 1812433253 * (state[at - 1] ^ state[at - 1] >> 30) + at;
  }
}

__device__ unsigned twist(const Twister &twister, unsigned *ring, unsigned &start) {
  const unsigned at = start + threadIdx.x;
  const unsigned x = ring[at % RING] & twister.mask ^ ring[(at + 1) % RING];
  const unsigned y = x ^ x << twister.left ^ ring[(at + twister.middle) % RING] >> twister.right;
  const unsigned next = ring[(at + STATE_WORDS) % RING] = y ^ twister.recursion[y & 15];
  const unsigned helper = ring[(at + twister.middle - 1) % RING];
  start += blockDim.x;
  __syncthreads();
  return next ^ twister.tempering[(helper ^ helper >> 8 ^ helper >> 16 ^ helper >> 24) & 15];
}

// The blocks take turns along `out`. Only one thread in `spacing` keeps what it draws.
extern "C" __global__ void draw_twisted(KEY *out, unsigned *states, const Twister *twisters, long long count,
                                        long long kind, unsigned long long bound, long long spacing) {
  __shared__ unsigned ring[RING];
  const Twister &twister = twisters[blockIdx.x];
  unsigned *state = states + blockIdx.x * STATE_WORDS, start = 0;
  for (unsigned at = threadIdx.x; at < STATE_WORDS; at += blockDim.x) ring[at] = state[at];
  __syncthreads();
  const unsigned kept = blockDim.x / spacing, place = threadIdx.x / unsigned(spacing);
  for (long long first = blockIdx.x * kept; first < count; first += gridDim.x * kept) {
    unsigned long long word = twist(twister, ring, start);
    if (kind == WIDE_INTEGER) word = word << 32 | twist(twister, ring, start);
    const KEY value = kind == NORMAL ? normal_by_inverting(word) : as_kind(kind, bound, word);
    if (place * spacing == threadIdx.x && first + place < count) out[first + place] = value;
  }
  for (unsigned at = threadIdx.x; at < STATE_WORDS; at += blockDim.x) state[at] = ring[(start + at) % RING];
}

__device__ void philox(unsigned long long seed, unsigned long long thread, unsigned long long step, unsigned *words) {
  unsigned a = step, b = step >> 32, c = thread, d = thread >> 32, low = seed, high = seed >> 32;
  for (int round = 0; round < 10; ++round, low += 0x9e3779b9, high += 0xbb67ae85) {
    const unsigned long long first = 0xd2511f53ull * a, second = 0xcd9e8d57ull * c;
    a = second >> 32 ^ b ^ low, b = second, c = first >> 32 ^ d ^ high, d = first;
  }
  words[0] = a, words[1] = b, words[2] = c, words[3] = d;
}

__device__ float normal_from_pair(const unsigned *pair, bool is_second) {
  const float angle = above_zero(pair[1]) * 6.2831855f;
  return sqrtf(-2 * logf(above_zero(pair[0]))) * (is_second ? __cosf(angle) : __sinf(angle));
}

// A thread draws four words at a time, for places that are adjacent or a grid apart. The offset is even, in words.
extern "C" __global__ void draw_philox(KEY *out, unsigned long long seed, unsigned long long offset, long long count,
                                       long long kind, long long bound, long long spacing, long long are_adjacent) {
  const long long thread = blockIdx.x * 1ll * blockDim.x + threadIdx.x, threads = gridDim.x * 1ll * blockDim.x;
  const int each = kind == WIDE_INTEGER ? 2 : 4;
  for (long long first = 0; first < count; first += each * threads, offset += 4) {
    unsigned words[8];
    philox(seed, thread * spacing, offset / 4, words);
    if (offset % 4) {
      philox(seed, thread * spacing, offset / 4 + 1, words + 4);
      words[0] = words[2], words[1] = words[3], words[2] = words[4], words[3] = words[5];
    }
    for (int at = 0; at < 4; ++at) {
      const long long place = first + (are_adjacent ? 4 * thread + at : thread + at * threads);
      if (at == each || place >= count) break;
      const unsigned long long word = each == 4 ? words[at] : 1ull * words[2 * at] << 32 | words[2 * at + 1];
      out[place] = kind == NORMAL ? KEY(normal_from_pair(words + (at & 2), at & 1)) : as_kind(kind, bound, word);
    }
  }
}

// The last positive weight at which the running sum has not passed `amount`, which is left with the rest.
template <class Weight> __device__ long long find(const Weight *weights, long long count, double &amount) {
  long long found = 0;
  double before = 0, sum = 0;
  for (long long at = 0; at < count && sum <= amount; sum += weights[at++]) {
    if (weights[at] > 0) found = at, before = sum;
  }
  amount -= before;
  return found;
}

template <class Weight> __device__ double total(const Weight *weights, long long count) {
  double sum = 0;
  for (long long at = 0; at < count; ++at) sum += weights[at];
  return sum;
}

// A block finds each of a row's shares among its weights. Without replacement, it clears those that it has found.
extern "C" __global__ void choose(KEY *weights, const float *shares, long long *chosen, long long length,
                                  long long count, long long replacement) {
  __shared__ double sums[1024];
  const long long width = (length - 1) / blockDim.x + 1, row = blockIdx.x;
  const auto start = [=](long long part) { return weights + row * length + part * width; };
  const auto size = [=](long long part) { return min(width, length - part * width); };
  sums[threadIdx.x] = total(start(threadIdx.x), size(threadIdx.x));
  __syncthreads();
  if (!replacement && threadIdx.x > 0) return;
  for (long long draw = threadIdx.x; draw < count; draw += replacement ? blockDim.x : 1) {
    double amount = shares[row * count + draw] * total(sums, blockDim.x);
    const long long part = find(sums, blockDim.x, amount), place = find(start(part), size(part), amount);
    chosen[row * count + draw] = part * width + place;
    if (!replacement) start(part)[place] = 0, sums[part] = total(start(part), size(part));
  }
}
