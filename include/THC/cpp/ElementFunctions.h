// The storage functions of one element type, under names that a template can reach.

template <>
struct Functions<THCTypeIdx_(Real)> {
  using Value = real;
  using Handle = THCStorage;
  static constexpr bool converts = true;

  static THCScalarType type() { return THC_SCALAR_TYPE_(Real); }
  static Handle *create(ptrdiff_t size) { return THCStorage_(newWithSize)(nullptr, size); }
  static Handle *view(Handle *base, ptrdiff_t offset, ptrdiff_t size) {
    return THCStorage_(newView)(nullptr, base, offset, size);
  }
  static ptrdiff_t size(const Handle *storage) { return THCStorage_(size)(nullptr, storage); }
  static void resize(Handle *storage, ptrdiff_t size) { THCStorage_(resize)(nullptr, storage, size); }
  static void setAsync(Handle *storage, ptrdiff_t index, Value value) {
    THCStorage_(setAsync)(nullptr, storage, index, value);
  }
  static void fill(Handle *storage, Value value) { THCStorage_(fill)(nullptr, storage, value); }
  // Of `count` elements, `step` apart.
  static void fillEvery(Handle *storage, ptrdiff_t offset, ptrdiff_t count, ptrdiff_t step, Value value) {
    THCTensor *tensor = THCTensor_(newWithStorage1d)(nullptr, storage, offset, count, step);
    if (tensor != nullptr) THCTensor_(fill)(nullptr, tensor, value);
    THCTensor_(free)(nullptr, tensor);
  }
  static void recordStream(Handle *storage, THCStream *stream) { THCStorage_(recordStream)(nullptr, storage, stream); }
  static void fromHost(Handle *storage, ptrdiff_t offset, const void *from, ptrdiff_t count, bool waits) {
    (waits ? THCStorage_(copyFromHost) : THCStorage_(copyFromHostAsync))(nullptr, storage, offset,
                                                                         static_cast<const Value *>(from), count);
  }
  static void toHost(Handle *storage, ptrdiff_t offset, void *to, ptrdiff_t count, bool waits) {
    (waits ? THCStorage_(copyToHost) : THCStorage_(copyToHostAsync))(nullptr, storage, offset,
                                                                     static_cast<Value *>(to), count);
  }
};
