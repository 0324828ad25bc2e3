// Reads an allocation trace and replays it.
#pragma once
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

struct CUstream_st;
using Stream = CUstream_st *;

class Trace {
 public:
  // A free repeats the bytes and stream of its block, which some allocators must be told.
  struct Step {
    size_t bytes;
    Stream stream;
    unsigned slot;
    bool frees;
  };

  std::vector<Step> steps;
  size_t peak_live_bytes = 0, streams = 0;

  Trace() = default;

  template <class StreamOf> Trace(const std::string &path, StreamOf stream_of) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot read " + path);
    std::map<unsigned, Step> live;
    size_t live_bytes = 0, number = 0;
    for (std::string line; std::getline(file, line);) {
      ++number;
      size_t first = line.find_first_not_of(" \t\r"), bytes;
      if (first == std::string::npos || line[first] == '#') continue;
      unsigned slot, stream;
      if (std::sscanf(line.c_str(), " a %u %zu %u", &slot, &bytes, &stream) == 3 && bytes && !live.count(slot)) {
        steps.push_back(live[slot] = {bytes, stream_of(stream), slot, false});
        peak_live_bytes = std::max(peak_live_bytes, live_bytes += bytes);
        streams = std::max<size_t>(streams, stream + 1);
        blocks.resize(std::max<size_t>(blocks.size(), slot + 1));
      } else if (std::sscanf(line.c_str(), " f %u", &slot) == 1 && live.count(slot)) {
        live_bytes -= live[slot].bytes;
        add_free(live[slot]);
        live.erase(slot);
      } else {
        throw std::runtime_error(path + ": line " + std::to_string(number) + " is not a valid step");
      }
    }
    for (auto &entry : live) add_free(entry.second);
    if (steps.empty()) throw std::runtime_error(path + " has no steps");
  }

  // False when memory ran out. Nothing stays allocated either way.
  template <class Allocator> bool replay(Allocator &allocator) {
    for (const Step &step : steps) {
      void *&block = blocks[step.slot];
      if (step.frees) {
        release(allocator, step);
      } else if (!(block = allocator.allocate(step.bytes, step.stream))) {
        for (const Step *later = &step; later != steps.data() + steps.size(); ++later)
          if (later->frees && blocks[later->slot]) release(allocator, *later);
        return false;
      }
    }
    return true;
  }

 private:
  std::vector<void *> blocks;

  void add_free(Step step) {
    step.frees = true;
    steps.push_back(step);
  }

  template <class Allocator> void release(Allocator &allocator, const Step &step) {
    allocator.release(blocks[step.slot], step.bytes, step.stream);
    blocks[step.slot] = nullptr;
  }
};

// Stands in front of an allocator, and counts the blocks that overlap a live one.
template <class Allocator> struct OverlapCheck {
  Allocator &inner;
  std::map<uintptr_t, uintptr_t> ends = {};
  size_t overlaps = 0;

  void *allocate(size_t bytes, Stream stream) {
    void *block = inner.allocate(bytes, stream);
    if (!block) return nullptr;
    uintptr_t start = reinterpret_cast<uintptr_t>(block);
    auto after = ends.lower_bound(start + bytes);
    overlaps += after != ends.begin() && std::prev(after)->second > start;
    ends[start] = start + bytes;
    return block;
  }

  void release(void *block, size_t bytes, Stream stream) {
    ends.erase(reinterpret_cast<uintptr_t>(block));
    inner.release(block, bytes, stream);
  }
};
