// thc::Event.
#include "../THCGeneral.h"

#ifndef THC_CPP_EVENT_INC
#define THC_CPP_EVENT_INC

#include "Stream.hpp"

namespace thc {

// Moves, and does not copy: recording changes it.
class Event {
 public:
  Event() : Event(0) {}
  // `flags` combines THC_EVENT_TIMING, THC_EVENT_BLOCKING_SYNC and THC_EVENT_EXTERNAL.
  explicit Event(int flags) : reference_(detail::make(THCEvent_new, flags)) {}
  Event(Event &&) = default;
  Event &operator=(Event &&) = default;

  // Takes over the caller's reference.
  static Event adopt(THCEvent *handle) noexcept { return Event(Reference(handle)); }
  // Adds a reference.
  static Event share(THCEvent *handle) { return Event(Reference::share(handle)); }

  // Borrowed. NULL after a move.
  THCEvent *handle() const noexcept { return reference_.get(); }
  // Passes the reference to the caller.
  THCEvent *release() noexcept { return reference_.release(); }

  // NULL until recorded.
  cudaEvent_t native() const { return THCEvent_event(required()); }
  // -1 until recorded.
  int device() const { return THCEvent_device(required()); }

  // Without an argument, these two take the current stream.
  void record() { detail::run(THCEvent_record, required(), nullptr); }
  void record(const Stream &stream) { detail::run(THCEvent_record, required(), stream.required()); }
  // The stream waits for the event. The caller does not.
  void block() const { detail::run(THCEvent_block, required(), nullptr); }
  void block(const Stream &stream) const { detail::run(THCEvent_block, required(), stream.required()); }

  bool query() const { return detail::ask(THCEvent_query, required()); }
  void synchronize() const { detail::run(THCEvent_synchronize, required()); }
  // In milliseconds, from this event to `end`.
  double elapsedTime(const Event &end) const { return detail::ask(THCEvent_elapsedTime, required(), end.required()); }

 private:
  using Reference = detail::Reference<THCEvent>;

  explicit Event(Reference reference) noexcept : reference_(std::move(reference)) {}

  THCEvent *required() const { return reference_.require("event"); }

  Reference reference_;
};

}  // namespace thc

#endif
