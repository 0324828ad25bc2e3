// What the C++ tests share.
#ifndef THC_TESTS_CPP_SUPPORT_HPP
#define THC_TESTS_CPP_SUPPORT_HPP

#include <THC/THC.hpp>

#include "check.h"
#include "streams.h"

// The statement must throw a thc::Error of this kind, whose message starts so.
#define CHECK_THROWS(kind, start, ...)                                                         \
  do {                                                                                         \
    try {                                                                                      \
      __VA_ARGS__;                                                                             \
      check_fail(__FILE__, __LINE__, "%s did not throw", #__VA_ARGS__);                        \
    } catch (const thc::Error &error) {                                                        \
      if (error.code() != (kind) || std::string(error.what()).find(start) != 0) {              \
        check_fail(__FILE__, __LINE__, "threw %d, \"%s\"", error.code(), error.what());        \
      }                                                                                        \
    }                                                                                          \
  } while (0)

// The statement must throw an exception of this class.
#define CHECK_THROWS_A(Thrown, ...)                                     \
  do {                                                                  \
    try {                                                               \
      __VA_ARGS__;                                                      \
      check_fail(__FILE__, __LINE__, "%s did not throw", #__VA_ARGS__); \
    } catch (const Thrown &) {                                          \
    }                                                                   \
  } while (0)

// A value that a held-back stream is about to change from 1 to 2, and a copy of it that another stream makes.
class Handover {
 public:
  Handover(const thc::Stream &producer, const thc::Stream &consumer) : consumer_(consumer) {
    thc::StreamGuard guard(producer);
    value_ = thc::Storage<int>(1, 1);
    // The first use of a kernel or of staging memory would wait for the gate.
    CHECK_EQUAL(value_.get(0), 1);
    CHECK_EQUAL(value_.clone().get(0), 1);
    {
      thc::StreamGuard reader(consumer_);
      seen_ = value_.clone();
      CHECK_EQUAL(seen_.get(0), 1);
    }
    gate_ = gate_close(producer.handle());
    value_.fill(2);
  }

  // Reads while the producer is held back.
  int readAtOnce() {
    const int seen = read();
    gate_open(gate_);
    return seen;
  }

  // For a consumer that was made to wait. One that does not wait reads before the gate opens.
  int readWhileGateOpens() {
    gate_open_after(gate_, 100);
    return read();
  }

 private:
  int read() {
    thc::StreamGuard guard(consumer_);
    seen_.copyFrom(value_);
    return seen_.get(0);
  }

  thc::Stream consumer_;
  thc::Storage<int> value_, seen_;
  Gate *gate_;
};

#endif
