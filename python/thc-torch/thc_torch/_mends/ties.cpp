// The orders in which old PyTorch left equal values on the CPU. They follow from its algorithms: Sedgewick's
// quicksort (1978), the selection that shares its partition, and libstdc++'s hash table.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <unordered_set>
#include <utility>
#include <vector>

namespace {

// KEY is defined when this is compiled.
struct Item {
  KEY key;
  int64_t index;
};

// NaN is the greatest.
bool operator<(const Item &a, const Item &b) { return a.key < b.key || (std::isnan(b.key) && !std::isnan(a.key)); }
bool operator>(const Item &a, const Item &b) { return b < a; }

constexpr int64_t LONGEST_UNSPLIT = 10;

// Splits three or more items round a median of three. Returns the pivot's place and the start of the upper part.
template <class Before> std::pair<Item *, Item *> split(Item *begin, Item *end, Before before) {
  Item *low = begin + 1, *high = end - 1;
  std::iter_swap(low, begin + (high - begin) / 2);
  for (auto pair : {std::make_pair(low, high), std::make_pair(begin, high), std::make_pair(low, begin)}) {
    if (before(*pair.second, *pair.first)) std::iter_swap(pair.first, pair.second);
  }
  while (true) {
    while (before(*++low, *begin)) {}
    while (before(*begin, *--high)) {}
    if (high < low) break;
    std::iter_swap(low, high);
  }
  std::iter_swap(begin, high);
  return {high, low};
}

template <class Before> void quicksort(Item *begin, Item *end, Before before, int64_t longest = LONGEST_UNSPLIT + 1) {
  while (end - begin > longest) {
    longest = LONGEST_UNSPLIT;
    auto parts = split(begin, end, before);
    // Only the shorter part takes stack.
    if (parts.first - begin < end - parts.second) {
      quicksort(begin, parts.first, before, longest);
      begin = parts.second;
    } else {
      quicksort(parts.second, end, before, longest);
      end = parts.first;
    }
  }
  for (Item *next = begin; next < end; ++next) {
    std::rotate(std::upper_bound(begin, next, *next, before), next, next + 1);
  }
}

void quickselect(Item *begin, Item *wanted, Item *end) {
  while (end - begin > 2) {
    auto parts = split(begin, end, std::less<Item>());
    if (parts.first <= wanted) begin = parts.second;
    if (parts.first >= wanted) end = parts.first;
  }
  if (end - begin == 2 && begin[1] < begin[0]) std::iter_swap(begin, begin + 1);
}

// Lets `choose` arrange each row, and writes the indices of the `kept` items that it points to.
template <class Choose>
void each_row(const KEY *keys, int64_t *order, int64_t rows, int64_t count, int64_t kept, Choose choose) {
  std::vector<Item> items(count);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t index = 0; index < count; ++index) items[index] = {*keys++, index};
    Item *chosen = choose(items.data(), items.data() + count);
    order = std::transform(chosen, chosen + kept, order, [](const Item &item) { return item.index; });
  }
}

} // namespace

extern "C" void sort_rows(const KEY *keys, int64_t *order, int64_t rows, int64_t count, int64_t descending) {
  each_row(keys, order, rows, count, count, [=](Item *begin, Item *end) {
    descending ? quicksort(begin, end, std::greater<Item>()) : quicksort(begin, end, std::less<Item>());
    return begin;
  });
}

extern "C" void top_of_rows(const KEY *keys, int64_t *order, int64_t rows, int64_t count, int64_t k, int64_t largest,
                            int64_t sorted) {
  each_row(keys, order, rows, count, k, [=](Item *begin, Item *end) {
    Item *boundary = largest ? end - k : begin + k;
    if (boundary > begin) quickselect(begin, boundary - 1, end);
    if (sorted && largest) quicksort(boundary, end, std::greater<Item>());
    if (sorted && !largest) quicksort(begin, boundary - 1, std::less<Item>());
    return largest ? boundary : begin;
  });
}

extern "C" void distinct(const KEY *keys, KEY *found, int64_t count) {
  // The number of buckets decides the order.
  std::unordered_set<KEY> set(count);
  for (int64_t index = 0; index < count; ++index) set.insert(keys[index]);
  std::copy(set.begin(), set.end(), found);
}
