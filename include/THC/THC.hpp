// All of libTHC's C++ interface: thc::Stream, Event, Storage<T>, PinnedBuffer<T>, DeviceGuard, StreamGuard and Error.
#ifndef THC_HPP_INC
#define THC_HPP_INC

#include "THC.h"
#include "cpp/Error.hpp"
#include "cpp/Event.hpp"
#include "cpp/Guards.hpp"
#include "cpp/PinnedBuffer.hpp"
#include "cpp/Storage.hpp"
#include "cpp/Stream.hpp"

#endif
