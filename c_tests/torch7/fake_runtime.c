/* Stands in for the runtime of CUDA 8.0, whose error 77 is today's 700. */
const char *cudaGetErrorString(int error) { return error == 77 ? "the old text" : "unrecognized error code"; }

int cudaGetDeviceProperties(int *properties, int device) {
  *properties = 80 + device;
  return 0;
}
