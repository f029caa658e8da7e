#include "host/asymptotics/ordered/open_parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "host/asymptotics/stated/information.hpp"
#include "host/model/quadrature/line_transform.hpp"
#include "host/model/quadrature/prior_quadrature.hpp"
#include "pirp/error.hpp"

namespace pirp::asymptotics {

using namespace model;
using numerics::OpenRange;

namespace {

/// The centre's positions lie between these, in either sign.
constexpr double kLeastCentre = 0.15, kMostCentre = 0.6;
/// So many points are tried for one that satisfies `where`, at scales that grow to the second figure.
constexpr int kCentreDraws = 20'000;
constexpr double kWidestCentreScale = 30;
/// In positions, half the width of the core: of a box, and of a domain that holds only a small one.
constexpr double kCoreRadius = 1, kSmallCoreRadius = 1e-4;
/// A peak of a stated prior gets edges at these multiples of its scale.
constexpr double kBumpEdges[] = {-6, -2, 0, 2, 6};

Formula list_formula(const std::vector<double>& numbers, const std::string& place) {
  Formula formula(numbers[0], place);
  if (std::ranges::count(numbers, numbers[0]) == std::ssize(numbers)) return formula;
  formula.tree = {Syntax::kCall, 0, kList};
  for (const double number : numbers) formula.tree.arguments.push_back({Syntax::kNumber, number});
  return formula;
}

Expr end_of(const Formula& formula, const Scope& scope, Index length, Index component) {
  const Array end = scope.array(formula.tree, formula);
  if (!end.element.uses(kAnyInput)) return scope.numbers(formula, length)[component];
  if (end.shape.rank() > 0 && end.shape != ArrayShape{length})
    formula.fail(fmt::format("this end has {}, which the parameter has not", end.shape.text()));
  return end.at(static_cast<double>(component));
}

Expr tighter(Op op, const Expr& of_range, const Expr& of_law) {
  return is_open(of_range)                          ? of_law
         : is_open(of_law) || of_law.same(of_range) ? of_range
                                                    : Expr(op, of_range, of_law);
}

/// Of a density that does not say where its peaks are: some nodes of the grid that a search places.
std::vector<double> searched_landmarks(const FreeParameter& parameter) {
  constexpr std::size_t kNodesPerLandmark = 8;
  std::vector<double> places;
  try {
    const std::vector<double> nodes = likely_values(parameter, kNegligibleTail);
    for (std::size_t i = 0; i < nodes.size(); i += kNodesPerLandmark) places.push_back(nodes[i]);
  } catch (const InputError&) {
    // An improper density has no grid.
  }
  return places;
}

OpenRange standard_range(const OpenParameter& parameter) {
  const auto& [low, high] = parameter.ends;
  if (!parameter.moves()) return {low.value(), high.value()};
  return is_open(low) ? OpenRange{-kInfinity, 0} : OpenRange{0, is_open(high) ? kInfinity : 1};
}

}  // namespace

bool has_open_parameters(const Spec& spec, const Setting& setting) {
  if (spec.has_conditional_parameters()) return true;
  const Scope constants = constant_scope(spec, setting);
  return std::ranges::any_of(spec.parameters, [&](const Parameter& parameter) {
    const auto is_unbounded = [&](const Formula& end) {
      const std::vector<double> ends = constants.numbers(end, length_of(parameter, constants));
      return std::ranges::any_of(ends, [](double value) { return std::isinf(value); });
    };
    return parameter.role == Role::kTarget && !parameter.is_listed() && parameter.points == 0 &&
           std::ranges::any_of(parameter.range, is_unbounded);
  });
}

OpenParameters::OpenParameters(Spec spec, Setting setting)
    : spec_(std::move(spec)), setting_(std::move(setting)), scope_(constant_scope(spec_, setting_)) {
  const Scope constants = scope_;
  for (const Parameter* parameter : spec_.in_order_of_priors()) {
    if (parameter->role != Role::kFixed && parameter->role != Role::kEach) {
      add(*parameter, constants);
      continue;
    }
    const Index length = length_of(*parameter, constants);
    const std::vector<double> fixed = parameter->fixed ? constants.numbers(*parameter->fixed, length)
                                                       : std::vector{setting_.values.at(parameter->name)};
    scope_.set(parameter->name, length == 0 ? Array{fixed[0]} : Array::of_values(fixed));
  }
  for (const Formula& condition : spec_.where) {
    for (const OpenParameter& other : std::span(all_).subspan(dimension_)) {
      if (spec_.mentions(condition.tree, other.source->name))
        condition.fail("only parameters of interest may be cut");
    }
    conditions_.push_back(scope_.expression({Syntax::kCall, 0, "min", {condition.tree}}, condition));
    compiled_conditions_.emplace_back(conditions_.back());
  }
  find_centre();
}

void OpenParameters::add(const Parameter& parameter, const Scope& constants) {
  const Index length = length_of(parameter, constants), first = size();
  if (first + larger(length, Index{1}) > kMaxParameters)
    throw InputError(fmt::format("{}: a model may have {} parameters", parameter.place, kMaxParameters));
  const Array whole = Array::of_input(first, {length}, kInterestInput, parameter.name);
  // A grid of interest counts as its whole range, which may be unbounded like that of a nuisance parameter.
  Parameter as_read = parameter;
  if (parameter.role == Role::kTarget && !parameter.is_whole) as_read.points = 0;
  if (parameter.role == Role::kTarget) as_read.prior.reset();
  as_read.role = Role::kHidden;
  std::vector<FreeParameter> plain =
      parameter.is_conditional ? std::vector<FreeParameter>() : read_parameter(as_read, constants);
  for (Index i = 0; i < larger(length, Index{1}); ++i) {
    OpenParameter one{component_name(parameter, length, i), &parameter};
    one.input = whole.at(static_cast<double>(i));
    if (parameter.is_conditional) {
      one.ends = {end_of(parameter.range[0], scope_, length, i),
                  end_of(parameter.range[1], scope_, length, i)};
    } else {
      one.ends = {plain[i].low, plain[i].high};
      read_prior(as_read, constants, i, 0, plain[i]);
      if (!plain[i].is_continuous()) {
        const DiscreteMeasure listed = plain_prior_quadrature(plain[i], 1);
        std::tie(one.values, one.weights) = std::tie(listed.points.values, listed.weights);
      }
    }
    if (as_read.prior && !one.is_listed()) add_stated_prior(one, i);
    one.standard = standard_range(one);
    one.group = next_group(one);
    groups_ = std::max(groups_, one.group + 1);
    add_parents(one);

    std::vector<Expr> landmarks = one.law ? one.law->breaks : std::vector<Expr>();
    std::erase_if(landmarks, [&](const Expr& place) { return is_unplaced(place, one.law->variable); });
    for (const Bump& bump : one.law ? one.law->bumps : std::vector<Bump>()) {
      for (const double steps : kBumpEdges) landmarks.push_back(bump.centre + steps * bump.scale);
    }
    if (one.law && one.law->bumps.empty() && !parameter.is_conditional)
      std::ranges::copy(searched_landmarks(plain[i]), std::back_inserter(landmarks));
    compiled_.push_back({Function({one.ends.low, one.ends.high}), Function(one.law ? one.log_prior() : 0),
                         landmarks.empty() ? Function() : Function(landmarks)});
    all_.push_back(std::move(one));
  }
  if (parameter.role == Role::kTarget) dimension_ = size();
  scope_.set(parameter.name, whole);
}

void OpenParameters::add_stated_prior(OpenParameter& parameter, Index component) {
  const Law& law = parameter.law.emplace(stated_prior(*parameter.source, scope_, component, kDraw));
  if (law.discrete) {
    parameter.source->prior->formula.fail(
        "a prior on whole numbers cannot depend on other parameters; make it a statistic");
  }
  auto& [low, high] = parameter.ends;
  low = tighter(Op::kMax, low, law.support.low);
  high = tighter(Op::kMin, high, law.support.high);
  parameter.has_whole_law = law.normalized && low.same(law.support.low) && high.same(law.support.high);
}

void OpenParameters::add_parents(OpenParameter& parameter) const {
  std::set<int> parents;
  for (int k = 0; parameter.source->is_conditional && k < size(); ++k) {
    if (all_[k].source == parameter.source || !spec_.mentions(*parameter.source, all_[k].source->name))
      continue;
    parents.insert(k);
    if (all_[k].moves()) parents.insert(all_[k].parents.begin(), all_[k].parents.end());
  }
  parameter.parents.assign(parents.begin(), parents.end());
}

int OpenParameters::next_group(const OpenParameter& parameter) const {
  const Parameter& source = *parameter.source;
  if (parameter.is_listed() || source.role == Role::kAveraged) return OpenParameter::kKnown;
  if (source.role == Role::kTarget) return 0;
  const auto uses_it = [&](const Statistic& user) { return spec_.mentions(user.definition, source.name); };
  // One that only shapes other priors has no information.
  if (parameter.law && std::ranges::none_of(laws_of(spec_), uses_it)) return OpenParameter::kKnown;
  const bool joins = source.rule == PriorRule::kJeffreys && all_.back().source->rule == PriorRule::kJeffreys;
  return joins ? groups_ - 1 : std::max(groups_, 1);
}

void OpenParameters::find_centre() {
  std::mt19937 random(1);
  const auto share = [&] { return std::ldexp(random(), -32); };
  for (int draw = 0; draw < kCentreDraws; ++draw) {
    const double scale = std::pow(kWidestCentreScale, static_cast<double>(draw) / kCentreDraws);
    centre_.clear();
    for (const OpenParameter& parameter : all_) {
      const double size = std::lerp(draw == 0 ? kLeastCentre : 0, kMostCentre, share()) * scale;
      const double place = share() < 0.5 ? -size : size;
      // Beside an end that is far from 0, a distance of 1 would have too few digits.
      const double low = parameter.standard.reach(-1, kInfinity) + 2,
                   high = parameter.standard.reach(1, kInfinity) - 2;
      centre_.push_back(
          parameter.is_listed()
              ? parameter.values[std::ranges::max_element(parameter.weights) - parameter.weights.begin()]
              : std::clamp(place, low, high));
    }
    const Point values = values_at(centre_);
    if (!satisfies_where(values)) continue;
    check(values);
    return;
  }
  spec_.where[0].fail("no value of the parameters is left");
}

OpenRange OpenParameters::range(int k, std::span<const double> values) const {
  if (!all_[k].moves()) return all_[k].standard;
  double ends[2];
  compiled_[k].ends(values, ends);
  return {ends[0], ends[1]};
}

double OpenParameters::log_stretch(int k, std::span<const double> values) const {
  if (!all_[k].moves() || !all_[k].standard.is_bounded()) return 0;
  const auto [low, high] = range(k, values);
  return std::log(high - low);
}

Point OpenParameters::values_at(Point positions) const {
  for (int k = 0; k < size(); ++k) {
    if (!all_[k].is_listed()) positions[k] = range(k, positions).at(positions[k]);
  }
  return positions;
}

double OpenParameters::position_of(int k, double value, std::span<const double> values) const {
  if (!all_[k].is_listed()) return range(k, values).position(value);
  return std::ranges::binary_search(all_[k].values, value) ? value : NAN;
}

bool OpenParameters::satisfies_where(std::span<const double> values) const {
  return std::ranges::all_of(compiled_conditions_, [&](const Function& holds) { return holds(values) > 0; });
}

std::string OpenParameters::describe(std::span<const double> values, int count) const {
  constexpr int kMostShown = 12;
  std::vector<std::string> parts(std::min(count, kMostShown));
  for (int k = 0; k < std::ssize(parts); ++k) parts[k] = fmt::format("{} = {:.6g}", all_[k].name, values[k]);
  return fmt::format("{}{}", fmt::join(parts, ", "), count > kMostShown ? ", ..." : "");
}

double OpenParameters::log_prior(int k, std::span<const double> values) const {
  return compiled_[k].log_prior(values);
}

std::vector<double> OpenParameters::landmarks(int k, std::span<const double> values) const {
  std::vector<double> places(compiled_[k].landmarks.outputs());
  if (!places.empty()) compiled_[k].landmarks(values, places);
  for (double& place : places) place = position_of(k, place, values);
  std::erase_if(places, [](double place) { return !std::isfinite(place); });
  return places;
}

void OpenParameters::check(std::span<const double> values) const {
  for (int k = 0; k < size(); ++k) {
    const OpenParameter& parameter = all_[k];
    if (!parameter.source->is_conditional) continue;
    const std::string place = parameter.parents.empty() ? "" : describe(values, k);
    if (const auto [low, high] = range(k, values); !(low < high)) {
      throw InputError(fmt::format("{}: the range of {}{}, [{}, {}], is empty{}{}", parameter.source->place,
                                   parameter.name, parameter.law ? " within its prior's support" : "", low,
                                   high, place.empty() ? "" : " at ", place));
    }
    for (const Check& check : parameter.law ? parameter.law->checks : std::vector<Check>()) {
      const double value = Function(check.value)(values);
      if (Function(check.holds)(values) != 1 && std::isfinite(value))
        parameter.source->prior->formula.fail(check.complaint(value, {}, place));
    }
  }
}

std::vector<OpenRange> OpenParameters::core() const {
  const bool is_box = conditions_.empty() && std::ranges::none_of(all_, &OpenParameter::moves);
  return box_about(centre_, is_box ? kCoreRadius : kSmallCoreRadius);
}

std::vector<OpenRange> OpenParameters::box_about(const Point& positions, double radius) const {
  const Point values = values_at(positions);
  std::vector<OpenRange> box;
  for (int k = 0; k < size(); ++k) {
    const OpenRange own = range(k, values);
    box.push_back(
        all_[k].is_listed() ? own : OpenRange{own.at(positions[k] - radius), own.at(positions[k] + radius)});
  }
  return box;
}

Spec OpenParameters::with_ranges(const std::vector<OpenRange>& ranges,
                                 const std::function<bool(const OpenParameter&)>& is_replaced) const {
  Spec changed = spec_;
  changed.is_open = true;
  changed.where.clear();
  changed.subject_to.clear();
  for (int first = 0, end = 0; first < size(); first = end) {
    std::vector<double> lows, highs;
    for (; end < size() && all_[end].source == all_[first].source; ++end) {
      lows.push_back(ranges[end].low);
      highs.push_back(ranges[end].high);
    }
    if (all_[first].is_listed() || !is_replaced(all_[first])) continue;
    Parameter& parameter = changed.parameters[all_[first].source - spec_.parameters.data()];
    parameter = {Quantity(parameter),
                 {list_formula(lows, parameter.place), list_formula(highs, parameter.place)}};
    parameter.size = all_[first].source->size;
  }
  return changed;
}

}  // namespace pirp::asymptotics
