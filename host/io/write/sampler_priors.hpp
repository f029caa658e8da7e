// Priors as code for samplers. The user's names appear only in comments and string literals, never as code.
#pragma once

#include <string>
#include <vector>

#include "common/spline_table.hpp"
#include "pirp/report.hpp"

namespace pirp::io {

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
