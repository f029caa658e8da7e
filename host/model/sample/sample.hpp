// Statistics that are functions of a sample, as expressions in its sums and order statistics.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/model/instance.hpp"

namespace pirp::model {

/// A sum over some draws, or one of their order statistics. Summary i is the variable kFirstScratch + i.
/// The ranges of two sums are equal or disjoint.
struct Summary {
  Index first = 0, last = 0;  ///< The draws [first, last).
  Expr feature;               ///< What is summed, in the variable kDraw.
  Index rank = 0;             ///< From 1 for an order statistic, and 0 for a sum.

  [[nodiscard]] double count() const { return static_cast<double>(last - first); }
};

inline Expr summary_variable(std::size_t i) { return Expr::variable(kFirstScratch + static_cast<int>(i)); }

struct SampleStatistic {
  std::string name;
  Role role = Role::kTarget;  ///< kFixed, kAveraged or kTarget.
  Expr value;                 ///< In the summaries.
  double fixed = 0;
  const Formula* source = nullptr;
};

/// A function of a draw whose median, minimum or maximum is taken.
struct RankedFeature {
  Expr feature;
  double draws = 0;
  const Formula* source = nullptr;
};

struct Sample {
  /// The observation, or a simpler one that determines it: the logarithm of a lognormal, say.
  Law draw;
  const Formula* source = nullptr;  ///< Of the observation.
  std::vector<Summary> summaries;
  std::vector<RankedFeature> ranked_features;
  /// The fixed ones, then the averaged, then the targets. The whole sample becomes its sufficient statistics.
  std::vector<SampleStatistic> statistics;
  /// T is the whole sample, and it has no sufficient sums or extremes, so it is missing from `statistics`.
  bool irreducible = false;

  /// Finds or adds a summary, and returns its variable.
  Expr variable_for(const Summary& summary);
};

/// For an instance with an observation. Throws InputError.
Sample read_sample(const Instance& instance);

/// Bounds on a function of the summaries, over all samples.
numerics::Interval range_over_samples(const Expr& function, const Sample& sample);

/// How many values a draw takes, if they are so few that a sample reduces to the count of each.
std::optional<int> countable_values(const Law& draw);

/// A linear combination of the summaries.
struct Form {
  std::vector<double> coefficients;  ///< 1 at `pivot`, and 0 at the pivots of the forms before it.
  std::size_t pivot = 0;
  Role role = Role::kTarget;
  double fixed = 0;
  const SampleStatistic* statistic = nullptr;
};

/// Forms that carry, role by role, exactly the information of the statistics: each statistic has to be
/// a one-to-one function of one new form, given those before it. Redundant statistics get none.
std::optional<std::vector<Form>> linear_forms(const Sample& sample);

/// Summaries at which each fixed form has its value, and each averaged one that of its entry in `values`.
Substitution particular_summaries(const std::vector<Form>& forms, const std::vector<Expr>& values,
                                  std::size_t summaries);

}  // namespace pirp::model
