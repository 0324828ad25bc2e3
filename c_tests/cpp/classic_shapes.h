/* Float tensor calls made from a file of the classic dialect. */
#ifndef THC_TESTS_CLASSIC_SHAPES_H
#define THC_TESTS_CLASSIC_SHAPES_H

void *classic_new(void);
void classic_resize2d(void *tensor, long size0, long size1);

#endif
