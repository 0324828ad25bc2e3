// Reads a tensor of one element type.

template <>
struct TensorOf<real> {
  typedef THCTensor Handle;

  static real *data(THCState *state, THCTensor *tensor) { return THCTensor_(data)(state, tensor); }

  static Layout layout(THCState *state, THCTensor *tensor) {
    Layout found = {THCTensor_(nDimension)(state, tensor), {}, {}};
    for (int at = 0; at < found.rank; at++) {
      found.sizes[at] = THCTensor_(size)(state, tensor, at);
      found.strides[at] = THCTensor_(stride)(state, tensor, at);
    }
    return found;
  }
};
