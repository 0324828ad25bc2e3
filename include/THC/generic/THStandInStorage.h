/* The stand-in's host storage functions, for one element type. */

static inline THStorage *THStorage_(newWithDataAndAllocator)(real *data, ptrdiff_t size, THAllocator *allocator,
                                                             void *context) {
  THStorage *storage = (THStorage *)THAlloc(sizeof *storage);
  storage->data = data;
  storage->size = size;
  storage->refcount = 1;
  storage->flag = TH_STORAGE_REFCOUNTED | TH_STORAGE_RESIZABLE | TH_STORAGE_FREEMEM;
  storage->allocator = allocator;
  storage->allocatorContext = context;
  storage->view = NULL;
  return storage;
}

static inline ptrdiff_t THStorage_(bytesFor)(ptrdiff_t size) {
  THArgCheck(size >= 0 && size <= PTRDIFF_MAX / (ptrdiff_t)sizeof(real), 2, "invalid size: %td", size);
  return size * (ptrdiff_t)sizeof(real);
}

static inline real *THStorage_(allocate)(ptrdiff_t size, THAllocator *allocator, void *context) {
  const ptrdiff_t bytes = THStorage_(bytesFor)(size);
  void *data = allocator ? allocator->malloc(context, bytes) : THAlloc(bytes);
  if (data == NULL && bytes > 0) THError("not enough memory: the allocator refused %td bytes", bytes);
  return (real *)data;
}

static inline void THStorage_(freeData)(THStorage *storage) {
  if (!(storage->flag & TH_STORAGE_FREEMEM)) return;
  if (storage->allocator) {
    storage->allocator->free(storage->allocatorContext, storage->data);
  } else {
    THFree(storage->data);
  }
}

static inline THStorage *THStorage_(newWithAllocator)(ptrdiff_t size, THAllocator *allocator, void *context) {
  return THStorage_(newWithDataAndAllocator)(THStorage_(allocate)(size, allocator, context), size, allocator, context);
}

static inline THStorage *THStorage_(newWithData)(real *data, ptrdiff_t size) {
  return THStorage_(newWithDataAndAllocator)(data, size, NULL, NULL);
}

static inline THStorage *THStorage_(newWithSize)(ptrdiff_t size) {
  return THStorage_(newWithAllocator)(size, NULL, NULL);
}

static inline THStorage *THStorage_(new)(void) { return THStorage_(newWithSize)(0); }

static inline THStorage *THStorage_(newWithSize4)(real a, real b, real c, real d) {
  THStorage *storage = THStorage_(newWithSize)(4);
  storage->data[0] = a;
  storage->data[1] = b;
  storage->data[2] = c;
  storage->data[3] = d;
  return storage;
}

static inline THStorage *THStorage_(cutTo)(THStorage *storage, ptrdiff_t size) {
  storage->size = size;
  return storage;
}

static inline THStorage *THStorage_(newWithSize1)(real a) {
  return THStorage_(cutTo)(THStorage_(newWithSize4)(a, a, a, a), 1);
}

static inline THStorage *THStorage_(newWithSize2)(real a, real b) {
  return THStorage_(cutTo)(THStorage_(newWithSize4)(a, b, b, b), 2);
}

static inline THStorage *THStorage_(newWithSize3)(real a, real b, real c) {
  return THStorage_(cutTo)(THStorage_(newWithSize4)(a, b, c, c), 3);
}

static inline void THStorage_(retain)(THStorage *storage) {
  if (storage && (storage->flag & TH_STORAGE_REFCOUNTED)) __atomic_add_fetch(&storage->refcount, 1, __ATOMIC_RELAXED);
}

static inline void THStorage_(free)(THStorage *storage) {
  if (!storage || !(storage->flag & TH_STORAGE_REFCOUNTED)) return;
  if (__atomic_sub_fetch(&storage->refcount, 1, __ATOMIC_ACQ_REL) > 0) return;
  THStorage_(freeData)(storage);
  if (storage->flag & TH_STORAGE_VIEW) THStorage_(free)(storage->view);
  THFree(storage);
}

static inline void THStorage_(resize)(THStorage *storage, ptrdiff_t size) {
  real *data;
  ptrdiff_t index;
  if (!(storage->flag & TH_STORAGE_RESIZABLE)) THError("Trying to resize storage that is not resizable");
  if (storage->allocator && storage->allocator->realloc) {
    /* So that whoever lent the memory can follow it. */
    const ptrdiff_t bytes = THStorage_(bytesFor)(size);
    data = (real *)storage->allocator->realloc(storage->allocatorContext, storage->data, bytes);
    if (data == NULL && bytes > 0) THError("not enough memory: the allocator refused %td bytes", bytes);
  } else {
    data = THStorage_(allocate)(size, storage->allocator, storage->allocatorContext);
    for (index = 0; index < size && index < storage->size; index++) data[index] = storage->data[index];
    THStorage_(freeData)(storage);
  }
  storage->data = data;
  storage->size = size;
}

static inline real *THStorage_(data)(const THStorage *storage) { return storage->data; }
static inline ptrdiff_t THStorage_(size)(const THStorage *storage) { return storage->size; }
static inline size_t THStorage_(elementSize)(void) { return sizeof(real); }
static inline void THStorage_(setFlag)(THStorage *storage, char flag) { storage->flag = (char)(storage->flag | flag); }

static inline void THStorage_(clearFlag)(THStorage *storage, char flag) {
  storage->flag = (char)(storage->flag & ~flag);
}

static inline real *THStorage_(at)(const THStorage *storage, ptrdiff_t index) {
  THArgCheck(index >= 0 && index < storage->size, 2, "out of bounds: %td is not in [0, %td)", index, storage->size);
  return storage->data + index;
}

static inline real THStorage_(get)(const THStorage *storage, ptrdiff_t index) {
  return *THStorage_(at)(storage, index);
}

static inline void THStorage_(set)(THStorage *storage, ptrdiff_t index, real value) {
  *THStorage_(at)(storage, index) = value;
}

static inline void THStorage_(fill)(THStorage *storage, real value) {
  ptrdiff_t index;
  for (index = 0; index < storage->size; index++) storage->data[index] = value;
}

static inline void THStorage_(rawCopy)(THStorage *storage, real *source) {
  ptrdiff_t index;
  for (index = 0; index < storage->size; index++) storage->data[index] = source[index];
}

static inline void THStorage_(copy)(THStorage *storage, THStorage *source) {
  THArgCheck(storage->size == source->size, 2, "size mismatch: %td and %td", storage->size, source->size);
  THStorage_(rawCopy)(storage, source->data);
}
