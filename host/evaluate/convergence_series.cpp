#include "host/evaluate/convergence_series.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/evaluate/continuous_priors.hpp"

namespace pirp::evaluation {
namespace {

/// A smaller distance, in shares of the widths, is the error of the limit's place, and says nothing of a
/// rate.
constexpr double kLeastDistance = 1e-9;
/// A smaller rate would print as 0.00.
constexpr double kLeastRate = 0.005;

double least_squares_slope(const std::map<double, double>& points) {
  double mean = 0, squares = 0, products = 0;
  for (const auto& [x, y] : points) mean += x / static_cast<double>(points.size());
  for (const auto& [x, y] : points) {
    squares += (x - mean) * (x - mean);
    products += (x - mean) * y;
  }
  return products / squares;
}

void note_missing_regret(const std::string& cause, Result& result) {
  const std::string note = "A regret is left out: " + cause + ".";
  if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
}

}  // namespace

ConvergenceSeries::ConvergenceSeries(const model::Instance& instance, const model::Setting& setting,
                                     const RunContext& context)
    : context_(context), limit_{instance.given} {
  try {
    analysis_ = continuous_priors(instance.spec, setting, context);
    limit_ = describe(analysis_, instance, {});
    if (analysis_.pirp) to_pirp_.emplace(*analysis_.pirp, instance.dimension);
    if (analysis_.limit) to_limit_.emplace(*analysis_.limit, instance.dimension);
  } catch (const Stopped& stopped) {
    limit_ = describe(stopped, instance.given);
  } catch (const std::exception& error) {
    limit_.reason += fmt::format("The continuous priors could not be worked out: {}.", error.what());
  }
}

void ConvergenceSeries::compare(const Member& member, SolvedMember& solved, std::uint64_t seed) {
  const model::Instance& instance = member.instance();
  const numerics::DiscreteMeasure atoms{solved.solution.points, solved.solution.weights};
  Result& result = solved.result;
  if (to_pirp_) result.to_pirp = to_pirp_->distances(atoms, instance);
  if (to_limit_) result.to_limit = to_limit_->distances(atoms, instance);
  if (result.converged() && result.to_limit) record_distance(*result.to_limit, instance);
  add_regrets(member, solved, seed);
}

void ConvergenceSeries::add_regrets(const Member& member, SolvedMember& solved, std::uint64_t seed) {
  Result& result = solved.result;
  std::optional<HostChannel> channel;
  const auto regret_of = [&](std::optional<PriorComparison>& comparison) -> std::optional<double> {
    if (!comparison || !comparison->has_regret()) return std::nullopt;
    try {
      if (member.sampled() != nullptr)
        return result.lower -
               comparison->information(*member.sampled(), member.goal().tolerance, {0, seed, context_});
      if (!channel) channel.emplace(*member.experiment(), solved.resolution, context_);
      return result.lower - comparison->information(*channel, member.instance().n.value_or(1), context_);
    } catch (const Stopped& stopped) {
      limit_.stop = Verdict(stopped.reason).stop();
      note_missing_regret("the run was stopped", result);
    } catch (const std::exception& error) {
      note_missing_regret(error.what(), result);
    }
    return std::nullopt;
  };
  const std::optional<double> of_limit = regret_of(to_limit_);
  if (result.to_limit) result.to_limit->regret = of_limit;
  if (result.to_pirp) result.to_pirp->regret = analysis_.agree ? of_limit : regret_of(to_pirp_);
}

void ConvergenceSeries::record_distance(const Distance& distance, const model::Instance& instance) {
  double total = 0;
  for (const auto& [name, w1] : distance.w1)
    total += w1 / std::ranges::find(instance.parameters, name, &model::FreeParameter::name)->width();
  if (instance.n && total > kLeastDistance)
    log_distances_[std::log(static_cast<double>(*instance.n))] = std::log(total);
}

Limit ConvergenceSeries::conclusion() const {
  Limit found = limit_;
  if (log_distances_.size() < 2 || found.verdict.empty()) return found;
  const double rate = -least_squares_slope(log_distances_);
  found.rate = rate;
  found.verdict.pop_back();  // Its full stop.
  found.verdict += rate > kLeastRate ? fmt::format("; over these n the distance falls like n^-{:.2f}.", rate)
                                     : "; over these n the distance does not yet fall.";
  return found;
}

}  // namespace pirp::evaluation
