// Storages and pinned buffers of types that THC does not have.
#include <THC/THC.hpp>
#include <cstdint>

#include "check.h"

struct Point {
  float x, y;
  uint32_t label;
  bool operator==(const Point &other) const { return x == other.x && y == other.y && label == other.label; }
};

template <class Body>
static void checkThrows(const char *part, Body body) {
  try {
    body();
  } catch (const thc::Error &error) {
    CHECK_CONTAINS(error.what(), part);
    return;
  }
  CHECK(false);
}

TEST(a_storage_holds_indices_and_structs) {
  CHECK(thc::Storage<uint32_t>({1u, 4000000000u}).clone().get(1) == 4000000000u);
  const Point first = {1, 2, 3}, second = {4, 5, 6};
  thc::Storage<Point> points(3, first);
  points.resize(5);
  points.view(3, 2).fill(second);
  points.set(0, second);
  points.setAsync(4, first);
  CHECK(points.clone().toVector() == std::vector<Point>({second, first, first, second, first}));
  checkThrows("5 is not in [0, 5)", [&] { points.get(5); });
  checkThrows("overflows", [&] { points.resize(PTRDIFF_MAX / 2); });
}

TEST(a_pinned_buffer_is_copied_and_gives_its_memory_back) {
  {
    thc::PinnedBuffer<Point> first(3);
    for (Point &point : first) point = {1, 2, 3};
    thc::PinnedBuffer<Point> moved = std::move(first);
    moved[2].label = 9;
    thc::Storage<Point> points(2);
    points.copyFromHostAsync(0, moved.data() + 1, 2);
    CHECK(points.get(1).label == 9 && first.empty() && moved.size() == 3 && pinned_stats().allocated > 0);
  }
  CHECK(thc::PinnedBuffer<char>(0).empty() && pinned_stats().allocated == 0);
  checkThrows("out of memory", [] { thc::PinnedBuffer<char>(ptrdiff_t{1} << 60); });
  checkThrows("invalid size", [] { thc::PinnedBuffer<int>(-1); });
}
