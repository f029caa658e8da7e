#include "host/asymptotics/asymptotics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/joint.hpp"
#include "host/model/quadrature/quadrature.hpp"

namespace pirp::limits {

using namespace model;

namespace {

constexpr int kMostLevels = 5;
constexpr Index kMostNuisanceNodes = 5000;
/// A node this light may lie so near a pole that rounding spoils it.
constexpr double kLightNode = 1e-7;

Spec without_grids(Spec spec) {
  for (Parameter& parameter : spec.parameters) {
    if (parameter.role == Role::kTarget) parameter.points = 0;
  }
  return spec;
}

bool mentions_n(const Syntax& tree) {
  return (tree.kind == Syntax::kName && tree.name == "n") || std::ranges::any_of(tree.arguments, mentions_n);
}

/// Only the statistics may change with n.
void refuse_changes_with_n(const Spec& spec) {
  if (spec.n.empty()) throw NoAnswer("the model has no n");
  const auto check = [](std::span<const Formula> formulas, const std::string& what) {
    if (std::ranges::any_of(formulas, mentions_n, &Formula::tree)) throw NoAnswer(what + " changes with n");
  };
  const auto check_law = [&](const Definition& law, const std::string& what) {
    check({&law.formula, 1}, what);
    check(law.support, what);
  };
  const auto check_fixed = [&](const Quantity& quantity) {
    if (quantity.fixed) check({&*quantity.fixed, 1}, "the value of " + quantity.name);
  };
  check(spec.where, "the domain");
  check(spec.subject_to, "a constraint");
  std::ranges::for_each(spec.statistics, check_fixed);
  for (const Parameter& parameter : spec.parameters) {
    check_fixed(parameter);
    check(parameter.range, "the range of " + parameter.name);
    check(parameter.values, "the list of " + parameter.name);
    if (parameter.prior && parameter.role != Role::kTarget) check_law(*parameter.prior, "a prior");
  }
  if (spec.observation) check_law(spec.observation->definition, "the law of one draw");
}

/// Checks what does not depend on other statistics.
void refuse_invalid(const Law& law, const Formula& source, const Instance& instance) {
  for (const Check& check : law.checks) {
    if (check.holds.uses(~first_variables(kFirstOutput))) continue;
    const Function holds(check.holds);
    ProbeGrid(instance.region, check.holds.mask(), 129).for_each([&](const Values& at) {
      if (holds(at) == 1) return;
      source.fail(
          fmt::format("{}, but it is not so at {}", check.demand, instance.describe(at, check.holds.mask())));
    });
  }
}

/// The most that two lists of logarithms differ by.
double disagreement(const std::vector<double>& a, const std::vector<double>& b) {
  double most = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) most = std::isnan(a[i] - b[i]) ? kInfinity : std::max(most, std::abs(a[i] - b[i]));
  }
  return most;
}

}  // namespace

std::vector<int> unknowns(const Instance& instance) {
  std::vector<int> found;
  for (int i = 0; i < std::ssize(instance.parameters); ++i) {
    const FreeParameter& p = instance.parameters[i];
    if (p.role == Role::kTarget || (p.role == Role::kHidden && p.is_continuous())) found.push_back(i);
  }
  return found;
}

void refuse_moving_support(const Law& law, const Instance& instance, const Values& typical,
                           const std::string& name) {
  Mask unknown = 0;
  for (const int variable : unknowns(instance)) unknown |= Mask{1} << variable;
  const Function log_density(law.log_density_anywhere());
  const auto jumps = [&](const Expr& place) {
    if (!place.uses(unknown) || ((law.parents() | place.mask()) >> kFirstOutput) != 0) return false;
    Values below = typical, above = typical;
    const double at = Function(place)(typical), step = 1e-9 * std::max(std::abs(at), 1e-3);
    below[index_of(law.variable)] = at - step;
    above[index_of(law.variable)] = at + step;
    return std::abs(log_density(below) - log_density(above)) > 1e-3;
  };
  if (law.support.low.uses(unknown) || law.support.high.uses(unknown) ||
      std::ranges::any_of(law.breaks, jumps)) {
    throw NoAnswer("the support of " + name + " moves with the parameters, so it has no Fisher information");
  }
}

Values check_laws(Instance& instance) {
  Values typical{};
  for (int i = instance.dimension; i < std::ssize(instance.parameters); ++i) {
    const FreeParameter& parameter = instance.parameters[i];
    const Quadrature rule = prior_quadrature(parameter, 16);
    instance.region.extents[i] = Extent::of(rule.values, !parameter.is_continuous());
    typical[i] = rule.values[std::ranges::max_element(rule.weights) - rule.weights.begin()];
  }
  if (instance.observation && instance.spec.observation) {
    refuse_invalid(*instance.observation, instance.spec.observation->definition.formula, instance);
  } else {
    for (const Output& output : joint_law(instance).outputs)
      refuse_invalid(output.law, *output.source, instance);
  }
  return typical;
}

Cubature product(const std::vector<Cubature>& rules) {
  Cubature all{{}, {1}};
  for (const Cubature& rule : rules) {
    if (all.weights.size() * rule.weights.size() > 3'000'000)
      throw NoAnswer("the prior needs too many nodes");
    Cubature next{{all.points.width + rule.points.width}};
    for (Index i = 0; i < std::ssize(all.weights); ++i) {
      for (Index j = 0; j < std::ssize(rule.weights); ++j) {
        next.points.push_back(all.points[i]);
        next.points.push_back(rule.points[j]);
        next.weights.push_back(all.weights[i] * rule.weights[j]);
      }
    }
    all = std::move(next);
  }
  return all;
}

Asymptotics::Asymptotics(const Spec& spec, const Setting& setting, const RunContext& context)
    : spec_(without_grids(spec)), instance_(spec_, setting), context_(context) {
  Values typical = check_laws(instance_);
  for (int i = 0; i < std::ssize(instance_.parameters); ++i) {
    if (instance_.parameters[i].role == Role::kHidden) hidden |= Mask{1} << i;
  }
  refuse_changes_with_n(spec_);
  for (const FreeParameter& parameter : std::span(instance_.parameters).first(instance_.dimension)) {
    if (!parameter.is_range)
      throw NoAnswer(parameter.name + " takes only listed values, so it has no density");
  }
  probes_ = scattered(domain(), 5);
  std::ranges::copy(probes_[0], typical.begin());
  try {
    refine_information(typical);
    refine_nuisance();
  } catch (const CannotDiscretize& error) {
    throw NoAnswer(error.what());
  }
}

std::string Asymptotics::describe(const Point& point) const {
  std::vector<std::string> parts(instance_.dimension);
  for (int k = 0; k < instance_.dimension; ++k) {
    parts[k] = fmt::format("{} = {:.4g}", instance_.parameters[k].name, point[k]);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

Cubature Asymptotics::nuisance_rule(int level, bool gauss) const {
  std::vector<Cubature> rules;
  for (int i = instance_.dimension; i < std::ssize(instance_.parameters); ++i) {
    const FreeParameter& p = instance_.parameters[i];
    if ((fisher_->used >> i & 1) == 0) {
      rules.push_back({{1, {instance_.region.extents[i].low}}, {1}});
      continue;
    }
    const Quadrature rule =
        gauss || !p.is_continuous() ? prior_quadrature(p, 3 << level) : quadrature(*p.prior, 1 + level);
    // The two levels of a grid end at different depths, so they disagree where the integral diverges.
    const double lightest = gauss ? 0 : std::pow(1e-3, 3 + level);
    Cubature& kept = rules.emplace_back(Cubature{{1}});
    for (std::size_t j = 0; j < rule.values.size(); ++j) {
      if (rule.weights[j] <= lightest) continue;
      kept.points.values.push_back(rule.values[j]);
      kept.weights.push_back(rule.weights[j]);
    }
  }
  return product(rules);
}

Values Asymptotics::values_at(const Point& point, Index node) const {
  context_.throw_if_stopped();
  Values values{};
  std::ranges::copy(nuisance_.points[node], std::ranges::copy(point, values.begin()).out);
  return values;
}

double Asymptotics::log_paper(const Point& point) const {
  double total = 0;
  for (Index node = 0; node < std::ssize(nuisance_.weights); ++node) {
    const double volume = pseudo_volume(fisher_->at(values_at(point, node)).paper, paper_rank);
    if (std::isfinite(volume) || nuisance_.weights[node] > kLightNode)
      total += nuisance_.weights[node] * volume;
  }
  return std::log(total);
}

double Asymptotics::log_ratio(const Point& point, Mask side_axes) const {
  double total = 0;
  for (Index node = 0; node < std::ssize(nuisance_.weights); ++node) {
    for (const LocalInformation::Case& one : fisher_->at(values_at(point, node)).cases) {
      const double weight = nuisance_.weights[node] * one.weight;
      const double value = log_volume(one.both, first_variables(instance_.dimension)) - one.excess -
                           log_volume(one.side, side_axes);
      if (std::isfinite(value) || weight > kLightNode) total += weight * value;
    }
  }
  return total;
}

std::vector<double> Asymptotics::survey() {
  std::vector<double> marks;
  both_rank = side_rank = paper_rank = 0;
  side_axes = 0;
  int steady_both = 0, steady_side = 0, joint_side = 0;
  for (const Point& probe : probes_) {
    Table all_both, all_side, all_paper;
    int least_both = instance_.dimension, least_side = instance_.dimension;
    for (Index node = 0; node < std::ssize(nuisance_.weights); ++node) {
      const LocalInformation local = fisher_->at(values_at(probe, node));
      if (local.cases.empty() || std::isnan(dot(local.paper.values, local.paper.values))) {
        throw NoAnswer("the Fisher information is undefined at " + describe(probe));
      }
      paper_rank = std::max(paper_rank, rank(local.paper, lengths(local.paper)));
      all_paper = stacked(all_paper, local.paper, nuisance_.weights[node]);
      for (const LocalInformation::Case& one : local.cases) {
        const double weight = nuisance_.weights[node] * one.weight;
        all_both = stacked(all_both, one.both, weight);
        all_side = stacked(all_side, one.side, weight);
        if (weight < kLightNode) continue;
        const int in_both = rank(one.both, lengths(one.both)), in_side = rank(one.side, lengths(one.both));
        both_rank = std::max(both_rank, in_both), least_both = std::min(least_both, in_both);
        side_rank = std::max(side_rank, in_side), least_side = std::min(least_side, in_side);
      }
    }
    steady_both = std::max(steady_both, least_both), steady_side = std::max(steady_side, least_side);
    const std::vector<double> in_both = lengths(all_both), in_side = lengths(all_side);
    joint_side = std::max(joint_side, rank(all_side, in_both));
    for (int k = 0; k < instance_.dimension; ++k) {
      if (in_side[k] > 1e-7 * in_both[k]) side_axes |= Mask{1} << k;
      marks.insert(marks.end(),
                   {std::log(in_both[k]), std::log(in_side[k]), std::log(lengths(all_paper)[k])});
    }
    marks.push_back(least_both == instance_.dimension ? log_ratio(probe) : 0);
  }
  ranks_vary_ = steady_both != both_rank || steady_side != side_rank || joint_side != side_rank;
  return marks;
}

void Asymptotics::refine_information(const Values& typical) {
  const auto make = instance_.observation ? fisher_of_sample : fisher_of_laws;
  fisher_ = make(instance_, typical, 0);
  likely_ = nuisance_ = nuisance_rule(0, true);
  std::vector<double> marks = survey();
  for (int level = 1;; ++level) {
    std::unique_ptr<Fisher> coarser = std::exchange(fisher_, make(instance_, typical, level));
    const std::vector<double> before = std::exchange(marks, survey());
    const double change = disagreement(before, marks);
    if (change < 1e-7) fisher_ = std::move(coarser);
    if (change < 1e-7 || (level == kMostLevels && change < 1e-3)) break;
    if (level == kMostLevels) throw NoAnswer("the information is neither bounded nor proportional to n");
  }
  if (ranks_vary_) {
    ratio_trouble = "what the statistics identify changes with the value of what is averaged over";
  }
}

void Asymptotics::refine_nuisance() {
  const auto is_continuous = [&](const FreeParameter& p) {
    return p.is_continuous() && (fisher_->used >> (&p - instance_.parameters.data()) & 1) != 0;
  };
  if (std::ranges::none_of(std::span(instance_.parameters).subspan(instance_.dimension), is_continuous))
    return;
  std::vector<double> papers, ratios;
  double paper_change = kInfinity, ratio_change = kInfinity;
  // Moves to another rule, and returns the one before.
  const auto try_rule = [&](Cubature rule) {
    Cubature before = std::exchange(nuisance_, std::move(rule));
    std::vector<double> new_papers, new_ratios;
    for (const Point& probe : probes_) {
      new_papers.push_back(log_paper(probe));
      const Mask seen = side_rank == std::popcount(side_axes) ? side_axes : 0;
      new_ratios.push_back(both_rank < instance_.dimension ? 0 : log_ratio(probe, seen));
    }
    if (!papers.empty()) paper_change = disagreement(papers, new_papers);
    if (!ratios.empty()) ratio_change = disagreement(ratios, new_ratios);
    papers = new_papers, ratios = new_ratios;
    return before;
  };
  for (int level = 0; level < kMostLevels && std::ssize(nuisance_.weights) <= kMostNuisanceNodes / 8;
       ++level) {
    Cubature before = try_rule(nuisance_rule(level, true));
    if (std::max(paper_change, ratio_change) > 1e-6) continue;
    nuisance_ = std::move(before);
    return;
  }
  if (std::max(paper_change, ratio_change) > 1e-4 && std::ssize(likely_.weights) < 9) {
    for (const int level : {0, 1}) try_rule(nuisance_rule(level, false));
  }
  const char* const trouble =
      "its average over the nuisance parameters diverges, or cannot be resolved; keep their ranges away from "
      "where a law degenerates";
  if (paper_change > 1e-3) paper_trouble = trouble;
  if (ratio_change > 1e-3) ratio_trouble = trouble;
}

Map Asymptotics::centres(bool side_only, bool highest) const {
  Values base{};
  std::ranges::copy(likely_.points[highest ? std::ssize(likely_.weights) - 1 : 0],
                    &base[instance_.dimension]);
  // A point may go on with values for the parameters that are integrated out.
  return [this, base, side_only](const Point& point) {
    context_.throw_if_stopped();
    Values values = base;
    Mask variables = first_variables(instance_.dimension) | (hidden & fisher_->used);
    for (const double value : point) {
      values[std::countr_zero(variables)] = value;
      variables &= variables - 1;
    }
    return fisher_->centres(values, side_only);
  };
}

std::optional<std::pair<Point, Point>> Asymptotics::confusion(bool side_only) const {
  Domain wider = domain();
  for (Mask left = hidden & fisher_->used; left != 0; left &= left - 1) {
    const FreeParameter& parameter = instance_.parameters[std::countr_zero(left)];
    const std::vector<double> values = prior_quadrature(parameter, 6).values;
    wider.axes.push_back({values.front(), values.back(), parameter.is_continuous() ? Point() : values});
  }
  if (auto found = PreimageSearch(wider, centres(side_only)).example(instance_.dimension)) return found;
  if (likely_.weights.size() == 1) return {};
  return PreimageSearch(wider, centres(side_only, true)).example(instance_.dimension);
}

}  // namespace pirp::limits
