/* The stand-in's host tensor functions, for one element type. */

static inline THTensor *THTensor_(new)(void) {
  THTensor *tensor = (THTensor *)memset(THAlloc(sizeof *tensor), 0, sizeof *tensor);
  tensor->refcount = 1;
  tensor->flag = TH_TENSOR_REFCOUNTED;
  return tensor;
}

static inline void THTensor_(retain)(THTensor *tensor) {
  if (tensor && (tensor->flag & TH_TENSOR_REFCOUNTED)) __atomic_add_fetch(&tensor->refcount, 1, __ATOMIC_RELAXED);
}

static inline void THTensor_(free)(THTensor *tensor) {
  if (!tensor || !(tensor->flag & TH_TENSOR_REFCOUNTED)) return;
  if (__atomic_sub_fetch(&tensor->refcount, 1, __ATOMIC_ACQ_REL) > 0) return;
  THStorage_(free)(tensor->storage);
  THFree(tensor->size);
  THFree(tensor->stride);
  THFree(tensor);
}

/* A size of 0 or less ends the shape. Strides that are NULL or negative are computed, unless the tensor already is
 * as asked. */
static inline void THTensor_(resizeNd)(THTensor *tensor, int rank, const long *sizes, const long *strides) {
  long steps[25], dense = 1, last = tensor->storageOffset, reach;
  int used = 0, axis;
  while (used < rank && sizes[used] > 0) used++;
  THArgCheck(used <= 25, 2, "too many dimensions: %d", used);
  for (axis = 0; used == tensor->nDimension && axis < used; axis++) {
    if (sizes[axis] != tensor->size[axis]) break;
    if (strides && strides[axis] >= 0 && strides[axis] != tensor->stride[axis]) break;
  }
  if (used == tensor->nDimension && axis == used) return;
  for (axis = used - 1; axis >= 0; axis--) {
    steps[axis] = strides && strides[axis] >= 0 ? strides[axis] : dense;
    THArgCheck(!__builtin_mul_overflow(steps[axis], sizes[axis], &dense) &&
                   !__builtin_add_overflow(last, dense - steps[axis], &reach) && reach < LONG_MAX,
               2, "invalid size: the shape overflows");
    last = reach;
  }
  if (used > 0 && !tensor->storage) tensor->storage = THStorage_(new)();
  if (used > 0 && last >= tensor->storage->size) THStorage_(resize)(tensor->storage, last + 1);
  if (used > tensor->nDimension) {
    tensor->size = (long *)THRealloc(tensor->size, used * (ptrdiff_t)sizeof(long));
    tensor->stride = (long *)THRealloc(tensor->stride, used * (ptrdiff_t)sizeof(long));
  }
  for (axis = 0; axis < used; axis++) {
    tensor->size[axis] = sizes[axis];
    tensor->stride[axis] = steps[axis];
  }
  tensor->nDimension = used;
}

static inline void THTensor_(resize4d)(THTensor *tensor, long a, long b, long c, long d) {
  const long sizes[4] = {a, b, c, d};
  THTensor_(resizeNd)(tensor, 4, sizes, NULL);
}

static inline void THTensor_(resize3d)(THTensor *tensor, long a, long b, long c) {
  THTensor_(resize4d)(tensor, a, b, c, 0);
}

static inline void THTensor_(resize2d)(THTensor *tensor, long a, long b) { THTensor_(resize4d)(tensor, a, b, 0, 0); }
static inline void THTensor_(resize1d)(THTensor *tensor, long a) { THTensor_(resize4d)(tensor, a, 0, 0, 0); }

static inline void THTensor_(resizeAs)(THTensor *tensor, THTensor *model) {
  THTensor_(resizeNd)(tensor, model->nDimension, model->size, NULL);
}

static inline THTensor *THTensor_(newWithStorage4d)(THStorage *storage, ptrdiff_t offset, long a, long strideA, long b,
                                                    long strideB, long c, long strideC, long d, long strideD) {
  const long sizes[4] = {a, b, c, d}, strides[4] = {strideA, strideB, strideC, strideD};
  THTensor *tensor;
  if (offset < 0) THError("Tensor: invalid storage offset: %td", offset);
  tensor = THTensor_(new)();
  THStorage_(retain)(storage);
  tensor->storage = storage;
  tensor->storageOffset = offset;
  THTensor_(resizeNd)(tensor, 4, sizes, strides);
  return tensor;
}

static inline THTensor *THTensor_(newWithStorage3d)(THStorage *storage, ptrdiff_t offset, long a, long strideA, long b,
                                                    long strideB, long c, long strideC) {
  return THTensor_(newWithStorage4d)(storage, offset, a, strideA, b, strideB, c, strideC, 0, 0);
}

static inline THTensor *THTensor_(newWithStorage2d)(THStorage *storage, ptrdiff_t offset, long a, long strideA,
                                                    long b, long strideB) {
  return THTensor_(newWithStorage3d)(storage, offset, a, strideA, b, strideB, 0, 0);
}

static inline THTensor *THTensor_(newWithStorage1d)(THStorage *storage, ptrdiff_t offset, long a, long strideA) {
  return THTensor_(newWithStorage2d)(storage, offset, a, strideA, 0, 0);
}

static inline THTensor *THTensor_(newWithSize4d)(long a, long b, long c, long d) {
  return THTensor_(newWithStorage4d)(NULL, 0, a, -1, b, -1, c, -1, d, -1);
}

static inline THTensor *THTensor_(newWithSize3d)(long a, long b, long c) {
  return THTensor_(newWithSize4d)(a, b, c, 0);
}

static inline THTensor *THTensor_(newWithSize2d)(long a, long b) { return THTensor_(newWithSize4d)(a, b, 0, 0); }
static inline THTensor *THTensor_(newWithSize1d)(long a) { return THTensor_(newWithSize4d)(a, 0, 0, 0); }

static inline THStorage *THTensor_(storage)(const THTensor *tensor) { return tensor->storage; }
static inline ptrdiff_t THTensor_(storageOffset)(const THTensor *tensor) { return tensor->storageOffset; }
static inline int THTensor_(nDimension)(const THTensor *tensor) { return tensor->nDimension; }

static inline real *THTensor_(data)(const THTensor *tensor) {
  return tensor->storage ? tensor->storage->data + tensor->storageOffset : NULL;
}

static inline long THTensor_(size)(const THTensor *tensor, int axis) {
  THArgCheck(axis >= 0 && axis < tensor->nDimension, 2, "out of range: dimension %d", axis);
  return tensor->size[axis];
}

static inline long THTensor_(stride)(const THTensor *tensor, int axis) {
  THArgCheck(axis >= 0 && axis < tensor->nDimension, 2, "out of range: dimension %d", axis);
  return tensor->stride[axis];
}

static inline ptrdiff_t THTensor_(nElement)(const THTensor *tensor) {
  ptrdiff_t count = tensor->nDimension > 0;
  int axis;
  for (axis = 0; axis < tensor->nDimension; axis++) count *= tensor->size[axis];
  return count;
}

static inline int THTensor_(isContiguous)(const THTensor *tensor) {
  long expected = 1;
  int axis;
  for (axis = tensor->nDimension - 1; axis >= 0; expected *= tensor->size[axis--]) {
    if (tensor->size[axis] != 1 && tensor->stride[axis] != expected) return 0;
  }
  return 1;
}

static inline real *THTensor_(at)(const THTensor *tensor, int rank, long a, long b, long c, long d) {
  const long indices[4] = {a, b, c, d};
  real *element = THTensor_(data)(tensor);
  int axis;
  THArgCheck(tensor->nDimension == rank, 1, "tensor must have %d dimensions, but has %d", rank, tensor->nDimension);
  for (axis = 0; axis < rank; axis++) {
    THArgCheck(indices[axis] >= 0 && indices[axis] < tensor->size[axis], 2, "out of range: index %ld", indices[axis]);
    element += indices[axis] * tensor->stride[axis];
  }
  return element;
}

static inline real THTensor_(get1d)(const THTensor *t, long a) { return *THTensor_(at)(t, 1, a, 0, 0, 0); }
static inline real THTensor_(get2d)(const THTensor *t, long a, long b) { return *THTensor_(at)(t, 2, a, b, 0, 0); }

static inline real THTensor_(get3d)(const THTensor *t, long a, long b, long c) {
  return *THTensor_(at)(t, 3, a, b, c, 0);
}

static inline real THTensor_(get4d)(const THTensor *t, long a, long b, long c, long d) {
  return *THTensor_(at)(t, 4, a, b, c, d);
}

static inline void THTensor_(set1d)(THTensor *t, long a, real v) { *THTensor_(at)(t, 1, a, 0, 0, 0) = v; }
static inline void THTensor_(set2d)(THTensor *t, long a, long b, real v) { *THTensor_(at)(t, 2, a, b, 0, 0) = v; }

static inline void THTensor_(set3d)(THTensor *t, long a, long b, long c, real v) {
  *THTensor_(at)(t, 3, a, b, c, 0) = v;
}

static inline void THTensor_(set4d)(THTensor *t, long a, long b, long c, long d, real v) {
  *THTensor_(at)(t, 4, a, b, c, d) = v;
}

/* The element that is `index` steps from the first in row-major order. */
static inline real *THTensor_(nth)(const THTensor *tensor, ptrdiff_t index) {
  real *element = THTensor_(data)(tensor);
  int axis;
  for (axis = tensor->nDimension - 1; axis >= 0; index /= tensor->size[axis--]) {
    element += index % tensor->size[axis] * tensor->stride[axis];
  }
  return element;
}

static inline void THTensor_(fill)(THTensor *tensor, real value) {
  const ptrdiff_t count = THTensor_(nElement)(tensor);
  real *data = THTensor_(data)(tensor);
  ptrdiff_t index;
  if (THTensor_(isContiguous)(tensor)) {
    for (index = 0; index < count; index++) data[index] = value;
  } else {
    for (index = 0; index < count; index++) *THTensor_(nth)(tensor, index) = value;
  }
}

static inline void THTensor_(zero)(THTensor *tensor) {
  static real zero;
  THTensor_(fill)(tensor, zero);
}
