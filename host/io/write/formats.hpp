// The formats of an export, beside JSON.
#pragma once

#include <string>
#include <vector>

#include "common/spline_table.hpp"
#include "pirp/report.hpp"

namespace pirp::io {

/// One tidy table: a row per atom, per point of a continuous prior, or per evaluated quantity.
std::string to_csv(const Report& report);
/// The columns of that table, and the model, the version and the format.
std::string to_npz(const Report& report);

/// What a file for a sampler holds.
struct SamplerPriors {
  struct Discrete {
    std::string title;  ///< What it is, with its bounds.
    Coordinates atoms;
    std::vector<double> weights;
  };
  struct Continuous {
    std::string title;
    SplineTable table;
  };
  std::string model;
  std::vector<Discrete> discrete;
  std::vector<Continuous> continuous;
  std::string why_no_density;
};

std::string to_stan(const SamplerPriors& priors);
std::string to_pymc(const SamplerPriors& priors);

}  // namespace pirp::io
