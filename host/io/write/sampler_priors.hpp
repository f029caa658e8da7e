// Priors as code for samplers. The user's names appear only in comments and string literals, never as code.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "common/formula_program.hpp"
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
    std::variant<SplineTable, FormulaProgram> density;
    bool is_normalized = true;
  };
  std::string model;
  std::vector<Discrete> discrete;
  std::vector<Continuous> continuous;
  std::string why_no_density;
  std::string why_no_limit;  ///< Where Jeffreys' prior stands in for it.
};

struct StanFiles {
  std::string code;
  std::string data;  ///< JSON, which starts with kStanDataMark. Empty if the code holds all the data.
};

/// By this pirp knows a file of its own. Stan ignores data that a program does not declare.
inline constexpr std::string_view kStanDataMark = "{\n  \"written_by_pirp\": 1";

/// `data_file` is what the code's comment calls the second file.
StanFiles to_stan(const SamplerPriors& priors, const std::string& data_file);
std::string to_pymc(const SamplerPriors& priors);

}  // namespace pirp::io
