// A continuous prior as a product of tables and formulas, each in some of its parameters.
#pragma once

#include <variant>

#include "common/formula_program.hpp"

namespace pirp {

struct ProductPrior {
  struct Argument {
    static constexpr int kConstant = -1;

    int place = kConstant;  ///< Of the parameter that it is.
    /// It is that parameter's share of its range, or with one end, its offset from that.
    bool is_standardized = false;
    double constant = 0;
  };
  struct Factor {
    std::variant<SplineTable, FormulaProgram> density;
    std::vector<Argument> arguments;
    bool divides = false;
  };

  std::vector<SplineTable::Axis> axes;  ///< The parameters with their ends. They have no knots.
  std::vector<double> start;            ///< A point at which the density is positive.
  std::vector<Factor> factors;
  /// The parameters whose shares the factors give the density of, so that it is divided by their widths.
  std::vector<int> shares;
  double log_constant = 0;
};

}  // namespace pirp
