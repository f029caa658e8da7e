#pragma once

#include "tests/emulator/emulator.hpp"

inline void __pipeline_memcpy_async(void* shared, const void* global, std::size_t bytes) {
  emulator::start_copy(shared, global, bytes);
}
inline void __pipeline_commit() { emulator::commit_copies(); }
inline void __pipeline_wait_prior(std::size_t groups_left) { emulator::finish_copies(groups_left); }
