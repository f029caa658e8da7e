// A prior's information, and R, on data sets that are drawn for that alone.
#pragma once

#include <numeric>

#include "solvers/search/pilot.hpp"

namespace pirp::search {

struct Estimate {
  double mean = 0, standard_error = 0;
};

/// The mean and its variance, from independent values.
class Replicates {
 public:
  void add(double value) { values_.push_back(value); }
  [[nodiscard]] double count() const { return static_cast<double>(values_.size()); }
  [[nodiscard]] double mean() const { return std::reduce(values_.begin(), values_.end()) / count(); }
  [[nodiscard]] double variance() const {
    const double centre = mean();
    double squares = 0;
    for (const double value : values_) squares += (value - centre) * (value - centre);
    return squares / (count() - 1) / count();
  }

 private:
  std::vector<double> values_;
};

struct EstimatedInformation : Estimate {
  /// What the nodes of all that is integrated out may have cost. Infinite where that is not known.
  double integration_error = 0;
  /// Atoms share outcomes that are too rare for a pilot to see, so every data set has to meet them all.
  bool has_far_outcomes = false;
};

struct EstimateRequest {
  SampledModel& model;
  int level = 0;
  std::uint64_t seed = 0;
  const RunContext& context;
};

/// The standard error that is wanted, given the information.
using WantedError = std::function<double(double information)>;

/// Draws more until the standard error is as wanted, or that would take minutes, or the run is stopped.
EstimatedInformation estimate_information(const DiscreteMeasure& prior, const WantedError& wanted,
                                          const EstimateRequest& request);

/// Whether the model has nodes at this level.
bool has_level(SampledModel& model, int level);

struct NodeLevel {
  int level = 0;
  double excess = 0;  ///< Its integration error, over what is wanted.
};

/// The first level, from that of the request, whose integration error is as wanted, or else the last.
NodeLevel sufficient_level(const DiscreteMeasure& prior, const WantedError& wanted, EstimateRequest request);

/// R at each point, from about so many of its own data sets.
std::vector<Estimate> estimate_scores(const DiscreteMeasure& prior, const Table& points, Index draws,
                                      const EstimateRequest& request);

}  // namespace pirp::search
