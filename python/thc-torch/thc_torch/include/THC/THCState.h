// Nothing reads through a THCState pointer here: PyTorch keeps what it held.
#pragma once

struct THCState {};

// Weak and not inline, because PyTorch before 2.1 builds extensions as C++14.
namespace thc_torch {
[[gnu::weak]] THCState the_state;
}

// What state.ld binds `extern THCState *state` to.
extern "C" {
[[gnu::weak]] THCState *thc_torch_state = &thc_torch::the_state;
}
