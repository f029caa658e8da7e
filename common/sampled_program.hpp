// How a back end simulates data sets, and how it finds their likelihoods.
//
// A point in parameter space reaches it as a list of coefficients, and a data set is a list of numbers. The
// log-likelihood, up to what is the same for all points, is
//
//     the sum over features of coefficient * feature  +  the sum over the rows of each remainder.
//
// The first part is a matrix product, and for an exponential family it is all.
#pragma once

#include <memory>
#include <vector>

#include "common/bytecode.hpp"
#include "common/table.hpp"

namespace pirp {

/// Where a program finds an input. A point's slots follow the coefficients of its features.
struct Slot {
  enum Place : std::int32_t { kConstant, kPoint, kData };

  Place place;
  std::int32_t index;

  bool operator==(const Slot&) const = default;
};

/// A program that runs once for each row of a vector.
struct RowProgram {
  Program program;
  Index rows = 0;
  std::vector<Slot> inputs;           ///< For each row in turn.
  std::vector<std::int32_t> outputs;  ///< Likewise.
};

/// Adds its outputs to some slots of a data set, which all start at 0.
struct DrawStep : RowProgram {
  /// Unless this is 0, it inverts a law, whose table has about so many cells. The second input is their true
  /// number. The first is a uniform number, in place of which the program is given 0.5, 1.5, ..., and returns
  /// the cells' masses. The output is the quantile, from 0 to their number.
  int usual_cells = 0;
};

/// Masses that add up to further from 1 than this do not show the whole law, and the draw is NaN.
inline constexpr double kMostMassError = 0.01;
inline constexpr int kMostTableCells = 1 << 16;

/// A table that is too long, or whose length is undefined, has no cells, so that its draws are NaN too.
PIRP_HD inline int cells_in_table(double length) {
  return length > 0 && length <= kMostTableCells ? static_cast<int>(length) : 0;
}

struct SampledProgram {
  std::vector<double> constants;

  /// A data set's first slots are noise: uniform numbers, of which `to_normal` makes the first two kinds
  /// standard normal. The `normals` then take the `axes` as their components along Simulation::axes.
  int axes = 0, normals = 0, uniforms = 0;
  Program to_normal;
  std::vector<DrawStep> steps;
  /// Its last slots are all that is kept: the features, of which the first is 1, and the remainders' inputs.
  int slots = 0, features = 0, kept_inputs = 0;

  /// Each has one output. A data slot here counts among the kept inputs.
  std::vector<RowProgram> remainders;
  /// The derivatives of the same. `outputs` names the point's slot that each is taken with respect to.
  std::vector<RowProgram> remainder_slopes;
  int sloped_inputs = 0;  ///< Those are among a point's first slots, this many.

  [[nodiscard]] int noises() const { return axes + normals + uniforms; }
  [[nodiscard]] int first_feature() const { return slots - kept_inputs - features; }
};

/// A program, with the directions that matter most among some points.
struct Simulation {
  std::shared_ptr<const SampledProgram> program;
  /// Orthonormal, or 0. Sobol's points are evenest in their first coordinates, so these get them.
  Table axes;
  /// If it is not empty, its products with the features stand for those. The first must again be 1.
  Table projection;

  [[nodiscard]] int features() const {
    return projection.values.empty() ? program->features : static_cast<int>(projection.size());
  }
  /// How many of a point's coefficients the likelihood depends on.
  [[nodiscard]] int sloped() const { return features() + program->sloped_inputs; }
  /// How many numbers are kept of a data set.
  [[nodiscard]] int kept() const { return features() + program->kept_inputs; }
};

}  // namespace pirp
