// The members of a batch that differ only in n, and how they approach the continuous priors.
#pragma once

#include <map>

#include "host/asymptotics/analysis.hpp"
#include "host/evaluate/prior_comparison.hpp"
#include "host/solve/member.hpp"

namespace pirp::evaluation {

class ConvergenceSeries {
 public:
  /// Finds the continuous priors. Whatever goes wrong here costs only them, and is given as their reason.
  ConvergenceSeries(const model::Instance& instance, const model::Setting& setting,
                    const RunContext& context);
  ConvergenceSeries(const ConvergenceSeries&) = delete;
  ConvergenceSeries& operator=(const ConvergenceSeries&) = delete;
  ~ConvergenceSeries() = default;

  /// Adds `to_pirp` and `to_limit` to the member's result.
  void compare(const Member& member, SolvedMember& solved, std::uint64_t seed);

  /// The continuous priors, with the rate at which the members so far approach the limit.
  [[nodiscard]] Limit conclusion() const;

 private:
  void add_regrets(const Member& member, SolvedMember& solved, std::uint64_t seed);
  void record_distance(const Distance& distance, const model::Instance& instance);

  const RunContext& context_;
  asymptotics::Analysis analysis_;
  Limit limit_;
  std::optional<PriorComparison> to_pirp_, to_limit_;
  std::map<double, double> log_distances_;  ///< By log n.
};

}  // namespace pirp::evaluation
