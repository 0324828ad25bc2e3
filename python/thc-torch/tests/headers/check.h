// Not CHECK: PyTorch's logging header takes that name.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#define EXPECT(...)                                                                  \
  do {                                                                               \
    if (!(__VA_ARGS__)) {                                                            \
      std::fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__); \
      std::exit(EXIT_FAILURE);                                                       \
    }                                                                                \
  } while (false)

#define EXPECT_ERROR(statement, text)                       \
  do {                                                      \
    bool matched = false;                                   \
    try {                                                   \
      statement;                                            \
    } catch (const c10::Error &error) {                     \
      matched = std::strstr(error.what(), text) != nullptr; \
    }                                                       \
    EXPECT(matched);                                        \
  } while (false)
