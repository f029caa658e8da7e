// Quadrature under a parameter's stated prior.
#pragma once

#include "host/model/quadrature/quadrature.hpp"

namespace pirp::model {

/// The parameter's values and weights. For a range, Gauss's rule of about `count` nodes, or if that would
/// miss what lies between the parameter's edges, a rule on panels whose order grows with the count. Throws
/// InputError.
DiscreteMeasure prior_quadrature(const FreeParameter& parameter, int count);

/// The same, with no regard to the edges: it only shows where the prior lies.
DiscreteMeasure plain_prior_quadrature(const FreeParameter& parameter, int count);

/// Ascending values of a prior on a range, out to tails of mass exp(-tail). Throws InputError.
std::vector<double> likely_values(const FreeParameter& parameter, double tail);

/// The grid of a continuous prior, with the parameter's edges added. Throws CannotDiscretize.
OutputGrid prior_panels(const FreeParameter& parameter);

/// The fineness of prior_panels() that goes with a count.
double panel_fineness(int count);

/// Whether a rule has its nodes close enough to see into each cell between these edges. It may lack weights.
bool sees_cells(const DiscreteMeasure& rule, std::span<const double> edges);
/// The same for a grid's usual nodes.
bool sees_cells(const OutputGrid& grid, std::span<const double> edges);

}  // namespace pirp::model
