/* A library that the stand-in for the original needs, as the real one needs libTH. */
float tiny_add(float first, float second) { return first + second; }
