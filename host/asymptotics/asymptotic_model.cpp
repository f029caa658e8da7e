#include "host/asymptotics/asymptotic_model.hpp"

#include <fmt/format.h>

#include "host/asymptotics/assumptions.hpp"
#include "host/asymptotics/asymptotic_prior.hpp"
#include "host/asymptotics/stated/over_rows.hpp"
#include "host/model/joint.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "host/model/resolution/for_integrals.hpp"
#include "host/numerics/refinement.hpp"
#include "host/numerics/sample_points.hpp"
#include "host/numerics/square_roots.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::asymptotics {

using namespace model;

namespace {

constexpr int kModelProbes = 5;
/// Each level doubles the nodes.
constexpr int kFinestLevel = 5;
/// Errors in a logarithm. The limit in n is wanted to the first, and the average over the nuisance parameters
/// to the second. Beyond the third, the quantity is taken not to exist.
constexpr double kLimitTolerance = 1e-7, kAverageTolerance = 1e-6, kLargestLogError = 1e-3;
/// A limit in n that is known no better is not given.
constexpr double kLargestLimitError = 1e-5;
/// Gauss's rule for a nuisance parameter starts with this many nodes. A product rule of more than the second
/// number is not refined, since every value of a density would pay for it.
constexpr int kFirstRuleNodes = 3;
constexpr Index kLargestRefinableRule = 625;
/// Where Gauss's rule is off by more than this, a grid is tried, if only one parameter needs it.
constexpr double kGaussFails = 1e-5;
/// A further level of the grid would reach no deeper into the tails, and so could not show a divergence.
constexpr int kGridLevels = 4;
/// A grid ends at nodes of this weight at level 0, and at this share of that at each further level.
constexpr double kLightestGridNode = 1e-9, kDeeperPerLevel = 1e-3;
/// The search for indistinguishable points spans a rule of this size in a parameter that is integrated out.
constexpr int kHiddenSearchNodes = 6;

/// The dimensions of a density that is integrated. With long vectors each of its values is dear.
constexpr int kMostIntegrated = 8, kMostIntegratedOverRows = 3;

constexpr const char* kAverageFails =
    "its average over the nuisance parameters diverges, or cannot be resolved; keep their ranges away from "
    "where a law degenerates";

}  // namespace

AsymptoticModel::AsymptoticModel(const Spec& spec, const Setting& setting, const Discretizer& discretize,
                                 const RunContext& context)
    : spec_(without_grids(spec)), instance_(spec_, setting), context_(context) {
  Values typical = check_laws(instance_);
  refuse_changes_with_n(spec_);
  refuse_listed_parameters(instance_);
  if (instance_.has_dependent_priors()) throw NotComputable("a range or a prior depends on other parameters");
  const bool is_written_out = can_write_out(instance_);
  if (instance_.is_wide() || dimension() > (is_written_out ? kMostIntegrated : kMostIntegratedOverRows))
    throw CannotIntegrate("the parameters are too many to integrate over");
  for (int i = dimension(); i < std::ssize(instance_.parameters); ++i) {
    if (instance_.parameters[i].role == Role::kHidden) hidden_ |= Mask{1} << i;
  }
  if (!is_written_out && !resolve_over_rows(instance_, context_)) throw CannotIntegrate(kTooRough);
  if (is_written_out && !resolve_for_integrals(instance_, false, context_)) throw NotComputable(kTooRough);
  probes_ = generic_points(domain(), kModelProbes);
  add_probes_in_features(domain(), probes_);
  std::ranges::copy(probes_[0], typical.begin());
  try {
    take_limit_in_n([&](int level) {
      if (instance_.observation) return fisher_of_sample(instance_, typical, level);
      return is_written_out && spec_.observations.empty()
                 ? fisher_of_laws(instance_, typical, level, context_)
                 : fisher_of_vectors(instance_, setting, discretize, level, context_);
    });
    choose_nuisance_rule();
  } catch (const CannotDiscretize& error) {
    throw NotComputable(error.what());
  }
}

std::string AsymptoticModel::describe(const Point& point) const {
  std::vector<std::string> parts(dimension());
  for (int k = 0; k < dimension(); ++k)
    parts[k] = fmt::format("{} = {:.4g}", instance_.parameters[k].name, point[k]);
  return fmt::format("{}", fmt::join(parts, ", "));
}

LocalInformation AsymptoticModel::information_at(const Point& point, Index node) const {
  context_.throw_if_stopped();
  Values values{};
  std::ranges::copy(nuisance_.points[node], std::ranges::copy(point, values.begin()).out);
  return fisher_->at(values);
}

double AsymptoticModel::log_pirp(const Point& point) const {
  double total = 0;
  for (Index node = 0; node < nuisance_.size(); ++node) {
    const double weight = nuisance_.weights[node];
    const double volume = pseudo_volume(information_at(point, node).pirp, ranks_.pirp);
    if (std::isfinite(volume) || weight > kLightNode) total += weight * volume;
  }
  return std::log(total);
}

double AsymptoticModel::log_ratio(const Point& point, Mask side_axes) const {
  double total = 0;
  for (Index node = 0; node < nuisance_.size(); ++node) {
    for (const LocalInformation::Case& one : information_at(point, node).cases) {
      const double weight = nuisance_.weights[node] * one.weight;
      const double value = log_volume(one.both, first_variables(dimension())) - one.excess_entropy -
                           log_volume(one.side, side_axes);
      if (std::isfinite(value) || weight > kLightNode) total += weight * value;
    }
  }
  return total;
}

std::shared_ptr<const Density> AsymptoticModel::density(const ScalarField& log_density,
                                                        double most_work) const {
  const double work = fisher_->work() * static_cast<double>(nuisance_.size());
  return affordable_density(domain(), log_density, dimension() > 2 && work > 0 ? most_work / work : kInfinity,
                            context_);
}

void AsymptoticModel::require_pirp() const {
  if (ranks_.pirp == 0) throw NotComputable("the information in T does not grow in proportion to n");
  if (pirp_error_ > kLargestLogError) throw NotComputable(kAverageFails);
}

void AsymptoticModel::require_ratio() const {
  if (ratio_error_ > kLargestLogError) throw NotComputable(kAverageFails);
  if (ranks_.vary)
    throw NotComputable("what the statistics identify changes with the value of what is averaged over");
}

std::vector<double> AsymptoticModel::measure_ranks() {
  std::vector<PooledInformation> pools;
  std::vector<double> logs;
  for (const Point& probe : probes_) {
    PooledInformation& pool = pools.emplace_back(dimension());
    for (Index node = 0; node < nuisance_.size(); ++node) {
      const LocalInformation local = information_at(probe, node);
      if (local.cases.empty() || std::isnan(norm(local.pirp.values)))
        throw NotComputable("the Fisher information is undefined at " + describe(probe));
      pool.add(local, nuisance_.weights[node]);
    }
    std::ranges::copy(pool.log_scales(), std::back_inserter(logs));
    logs.push_back(pool.least_both() == dimension() ? log_ratio(probe) : 0);
  }
  ranks_ = PooledInformation::generic_ranks(pools);
  return logs;
}

void AsymptoticModel::take_limit_in_n(const std::function<std::unique_ptr<Fisher>(int level)>& fisher_at) {
  std::unique_ptr<Fisher> coarser;
  const auto at_level = [&](std::span<const int> levels) -> std::optional<Approximation> {
    if (levels[0] > kFinestLevel) return std::nullopt;
    coarser = std::exchange(fisher_, fisher_at(levels[0]));
    if (levels[0] == 0) likely_ = nuisance_ = nuisance_rule(NodeKind::kPlain, 0);
    if (levels[0] == 0 && fisher_->work() > kDearValue)
      probes_.resize(std::min(probes_.size(), kProbesOfDearValues));
    return Approximation{measure_ranks()};
  };
  const double error = refine_until_stable(1, {kLimitTolerance}, at_level, context_).error;
  if (error > kLargestLogError)
    throw NotComputable("the information is neither bounded nor proportional to n");
  if (error > kLargestLimitError)
    throw NotComputable("the information over n settles too slowly, as n or the nodes of its integrals grow");
  if (error <= kLimitTolerance) fisher_ = std::move(coarser);  // It is as good, and cheaper.
}

DiscreteMeasure AsymptoticModel::nuisance_rule(NodeKind kind, int level) const {
  // The levels of a grid end at different depths, so they disagree where the integral diverges.
  const double lightest = kind != NodeKind::kGrid ? 0 : kLightestGridNode * std::pow(kDeeperPerLevel, level);
  std::vector<DiscreteMeasure> rules;
  for (int i = dimension(); i < std::ssize(instance_.parameters); ++i) {
    const FreeParameter& parameter = instance_.parameters[i];
    if (!has_variable(fisher_->used, i)) {
      rules.push_back(DiscreteMeasure::on_line({instance_.region.extents[i].low}, {1}));
      continue;
    }
    const int count = kFirstRuleNodes << level;
    const DiscreteMeasure rule = kind == NodeKind::kPlain || !parameter.is_continuous()
                                     ? plain_prior_quadrature(parameter, count)
                                 : kind == NodeKind::kGauss ? prior_quadrature(parameter, count)
                                                            : quadrature(*parameter.prior, 1 + level);
    rules.push_back(rule.restricted([&](auto, double weight) { return weight > lightest; }));
  }
  return product_measure(rules);
}

std::vector<double> AsymptoticModel::averages_at_probes() const {
  const Mask side_axes = ranks_.side_follows_axes() ? ranks_.side_axes : 0;
  std::vector<double> values(2 * probes_.size());
  for (std::size_t i = 0; i < probes_.size(); ++i) {
    values[i] = log_pirp(probes_[i]);
    if (ranks_.both == dimension()) values[probes_.size() + i] = log_ratio(probes_[i], side_axes);
  }
  return values;
}

void AsymptoticModel::choose_nuisance_rule() {
  bool needs_quadrature = false;
  for (int i = dimension(); i < std::ssize(instance_.parameters); ++i)
    needs_quadrature |= instance_.parameters[i].is_continuous() && has_variable(fisher_->used, i);
  if (!needs_quadrature) return;
  // A grid would step over the features that panels were made for.
  const bool has_panels = std::ranges::any_of(std::span(instance_.parameters).subspan(dimension()),
                                              [](const FreeParameter& p) { return !p.edges.empty(); });

  const auto refine = [&](NodeKind kind, int level_count) {
    const auto at_level = [&](std::span<const int> levels) -> std::optional<Approximation> {
      const bool too_large =
          kind == NodeKind::kGauss && levels[0] > 1 && nuisance_.size() > kLargestRefinableRule;
      if (levels[0] >= level_count || too_large) return std::nullopt;
      nuisance_ = nuisance_rule(kind, levels[0]);
      return Approximation{averages_at_probes()};
    };
    return refine_until_stable(1, {kAverageTolerance}, at_level, context_);
  };
  Refinement found = refine(NodeKind::kGauss, kFinestLevel);
  if (found.error <= kAverageTolerance) {
    nuisance_ = nuisance_rule(NodeKind::kGauss, found.levels[0] - 1);  // It is as good, and cheaper.
    return;
  }
  if (found.error > kGaussFails && !has_panels && likely_.size() < kFirstRuleNodes * kFirstRuleNodes)
    found = refine(NodeKind::kGrid, kGridLevels);

  // One of the two averages may exist without the other.
  const auto error_from = [&](std::size_t first) {
    if (found.coarser_values.empty()) return kInfinity;
    return largest_difference(std::span(found.values).subspan(first, probes_.size()),
                              std::span(found.coarser_values).subspan(first));
  };
  pirp_error_ = error_from(0);
  ratio_error_ = error_from(probes_.size());
}

VectorField AsymptoticModel::centres(Seen seen, Nuisance nuisance) const {
  Values base{};
  std::ranges::copy(likely_.points[nuisance == Nuisance::kHighest ? likely_.size() - 1 : 0],
                    &base[dimension()]);
  // A point may go on with values for the parameters that are integrated out.
  return [this, base, seen](const Point& point) {
    Values values = base;
    Mask variables = first_variables(dimension()) | (hidden_ & fisher_->used);
    for (const double value : point) {
      values[std::countr_zero(variables)] = value;
      variables &= variables - 1;
    }
    return fisher_->centres(values, seen == Seen::kSideOnly);
  };
}

std::optional<std::pair<Point, Point>> AsymptoticModel::indistinguishable_points(Seen seen) const {
  Domain with_hidden = domain();
  for (Mask left = hidden_ & fisher_->used; left != 0; left &= left - 1) {
    const FreeParameter& parameter = instance_.parameters[std::countr_zero(left)];
    const std::vector<double> values = plain_prior_quadrature(parameter, kHiddenSearchNodes).points.values;
    with_hidden.axes.push_back({values.front(), values.back(), parameter.is_continuous() ? Point() : values});
  }
  const auto search = [&](Nuisance nuisance) {
    return PreimageSearch(with_hidden, centres(seen, nuisance), context_).find_collision(dimension());
  };
  const auto found = search(Nuisance::kLowest);
  return found || likely_.size() == 1 ? found : search(Nuisance::kHighest);
}

}  // namespace pirp::asymptotics
