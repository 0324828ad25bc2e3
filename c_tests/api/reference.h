/* The documented conversion rules in plain C, sharing nothing with the library. */
#ifndef THC_TESTS_REFERENCE_H
#define THC_TESTS_REFERENCE_H

#include "types.h"

void reference_convert(const Type *to, void *target, const Type *from, const void *source);
/* The same for a classic copy on the device, where a negative float gives the Byte 0. */
void reference_convert_on_device(const Type *to, void *target, const Type *from, const void *source);

/* Bit for bit, except that one NaN is as good as another. */
bool same_value(const Type *type, const void *left, const void *right);

/* An odd number of values on which conversions go wrong. For 16-bit floats, every one. The array lives for ever. */
const char *edge_values(const Type *type, size_t *count);

#endif
