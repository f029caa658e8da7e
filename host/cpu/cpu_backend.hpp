#pragma once

#include <memory>

#include "common/backend.hpp"

namespace pirp::cpu {

/// `threads` = 0 takes one per core.
std::unique_ptr<Backend> make_backend(int threads);

}  // namespace pirp::cpu
