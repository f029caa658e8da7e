// Histograms of the data, small enough to go with a result, from which it can be drawn.
#pragma once

#include "host/estimate/sample.hpp"

namespace pirp::estimate {

/// Of the first few outputs. None, where there are too many inputs or categories to draw.
std::vector<Responses> responses_of(const Sample& sample);
/// The same, of a matrix of counts.
std::vector<Responses> responses_of(const Matrix& counts);

}  // namespace pirp::estimate
