#pragma once

#include "host/model/instance.hpp"

namespace pirp::sampled {

/// As pirp::predictions(), at any points.
Coordinates predictions(const model::Instance& instance, const Table& points);

}  // namespace pirp::sampled
