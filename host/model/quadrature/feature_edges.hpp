// A law's nodes follow its density. A function of its value may have a peak, a wave or a root between them.
#pragma once

#include "host/model/quadrature/output_grid.hpp"

namespace pirp::model {

/// False for polynomials, steps and kinks.
bool may_have_features(const Expr& function);

/// The values at which panels must end for these functions of the grid's variable to be integrated. Empty
/// where its own nodes serve.
std::vector<double> feature_edges(const OutputGrid& grid, const std::vector<Expr>& functions);

}  // namespace pirp::model
