#include "host/evaluate/by_value.hpp"

#include <algorithm>

#include "host/numerics/not_computable.hpp"
#include "host/numerics/prior_information.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::evaluation {
namespace {

using namespace numerics;

/// Every cell is read in full, zeros too, which takes some seconds for this many.
constexpr double kMostCells = 4e9;
/// The information at a rarer value is a difference of rounding errors.
constexpr double kNegligibleProbability = 1e-14;
/// An information counts as above the mean only by more than rounding.
constexpr double kRounding = 1e-10;

/// The mass of some cells, and their sum of P log(P / mass).
std::pair<double, double> mass_and_negentropy(std::span<const double> cells) {
  double mass = 0, total = 0;
  for (const double cell : cells) {
    if (!(cell > 0)) continue;
    mass += cell;
    total += cell * std::log(cell);
  }
  return {mass, mass > 0 ? total - mass * std::log(mass) : 0};
}

/// Where the values are nodes, the information runs straight from one to the next along the last condition.
double probability_above(const Evaluation::ByValue& by, double level, bool nodes) {
  const auto are_adjacent = [&](std::size_t i, std::size_t j) {
    return nodes && j < by.probability.size() &&
           std::all_of(by.values.begin(), by.values.end() - 1,
                       [&](const auto& named) { return named.second[i] == named.second[j]; });
  };
  double total = 0;
  for (std::size_t i = 0; i < by.probability.size(); ++i) {
    // Half of a node's probability lies towards each neighbour.
    for (const std::size_t j : {i - 1, i + 1}) {
      const double here = by.information[i] - level;
      const double halfway = are_adjacent(i, j) ? (by.information[i] + by.information[j]) / 2 - level : here;
      const double share = here * halfway < 0 ? std::max(here, halfway) / std::abs(here - halfway) : here > 0;
      total += by.probability[i] / 2 * share;
    }
  }
  return std::min(total, 1.0);
}

}  // namespace

bool has_continuous_condition(const model::Experiment& experiment) {
  const model::Instance& instance = experiment.instance();
  const model::Joint& joint = experiment.joint();
  if (joint.conditions.empty()) {
    return std::ranges::any_of(instance.parameters, [](const model::FreeParameter& p) {
      return p.role == model::Role::kAveraged && p.is_continuous();
    });
  }
  if (joint.sums) return !joint.outputs[0].law.discrete;
  return std::ranges::any_of(joint.outputs, [](const model::Output& output) {
    return output.role == model::Role::kAveraged && !output.law.discrete;
  });
}

Evaluation::ByValue by_value(const model::Experiment& experiment, const HostChannel& host_channel,
                             const DiscreteMeasure& prior, const RunContext& context) {
  const model::Discretized& channel = host_channel.discretized;
  if (static_cast<double>(channel.columns) * static_cast<double>(prior.weights.size()) > kMostCells) {
    throw NotComputable("the channel is too large");
  }
  const std::vector<Index>& ends = channel.group_ends;
  const auto within = [&](const std::vector<double>& cells, std::size_t group) {
    const Index first = group == 0 ? 0 : ends[group - 1];
    return mass_and_negentropy(std::span(cells).subspan(first, ends[group] - first));
  };
  std::vector<double> row(channel.columns), mixture(channel.columns), negentropies(ends.size());
  for_each_tile(host_channel.rows, prior.points, context, [&](Channel& tile, Index first) {
    for (Index i = 0; i < tile.shape().rows; ++i) {
      const double weight = prior.weights[first + i];
      tile.read(i, 1, row);
      for (std::size_t group = 0; group < ends.size(); ++group)
        negentropies[group] += weight * within(row, group).second;
      for (Index y = 0; y < channel.columns; ++y) mixture[y] += weight * row[y];
    }
  });
  Evaluation::ByValue by;
  for (const auto& named : channel.groups) by.values.push_back({named.first, {}});
  for (std::size_t group = 0; group < ends.size(); ++group) {
    const auto [mass, negentropy] = within(mixture, group);
    if (mass < kNegligibleProbability) continue;
    by.probability.push_back(mass);
    by.information.push_back(std::max(0.0, (negentropies[group] - negentropy) / mass));
    for (std::size_t k = 0; k < by.values.size(); ++k)
      by.values[k].second.push_back(channel.groups[k].second[group]);
  }
  by.probability_above_mean = probability_above(by, dot(by.probability, by.information) + kRounding,
                                                has_continuous_condition(experiment));
  return by;
}

}  // namespace pirp::evaluation
