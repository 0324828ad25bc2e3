#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/first.c"
#else

static double TH_CONCAT_2(tripled_, Real)(float value) {
  THTensor *tensor = THTensor_(newWithSize1d)(3);
  accreal sum = 0;
  THTensor_(fill)(tensor, TH_CONVERT_ACCREAL_TO_REAL(value));
  TH_TENSOR_APPLY(real, tensor, sum += TH_CONVERT_REAL_TO_ACCREAL(*tensor_data););
  THTensor_(free)(tensor);
#if defined(TH_REAL_IS_SHORT) || defined(TH_REAL_IS_FLOAT)
  CHECK(THInf == (sizeof(real) == 2 ? SHRT_MAX : FLT_MAX));
#endif
  return (double)sum;
}

#endif
