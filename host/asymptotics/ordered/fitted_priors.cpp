// Conditional priors as formulas, for the finite-n problem.
//
// A channel integrates over variables with fixed ranges and fixed priors. So a parameter whose range moves is
// written in its share of that range, and a prior that changes its shape with other parameters as a fixed
// one, times a tilt. What is known only by its values is fitted by a Chebyshev series, once the powers at the
// ends of the range are taken out.
#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "host/asymptotics/ordered/ordered_analysis.hpp"
#include "host/model/laws/family.hpp"
#include "host/numerics/chebyshev.hpp"
#include "pirp/error.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

/// Of a log density. It counts towards the discretisation error.
constexpr double kFitTolerance = 1e-9;
/// A series on a positive range is in the logarithm, if the ends are further apart than this factor.
constexpr double kWideRatio = 4;

/// The variable of one parameter, as the argument of a series.
struct SeriesAxis {
  int parameter;
  Expr variable;
  OpenRange range;

  [[nodiscard]] bool is_logarithmic() const { return range.low > 0 && range.high > kWideRatio * range.low; }
  /// From -1 to 1.
  [[nodiscard]] Expr argument() const {
    const Expr share = is_logarithmic() ? log(variable / range.low) / std::log(range.high / range.low)
                                        : (variable - range.low) / (range.high - range.low);
    return clamp(2 * share - 1, -1, 1);
  }
  [[nodiscard]] double value_at(double argument) const {
    const double share = (1 + argument) / 2;
    return is_logarithmic() ? range.low * std::pow(range.high / range.low, share)
                            : std::lerp(range.low, range.high, share);
  }
};

/// T_2k = 2 T_k^2 - 1 and T_2k+1 = 2 T_k T_k+1 - x keep the formulas shallow.
std::vector<Expr> chebyshev_polynomials(const Expr& x, Index count) {
  std::vector<Expr> all = {1, x};
  for (Index k = 2; k < count; ++k) all.push_back(2 * all[k / 2] * all[(k + 1) / 2] - all[k % 2]);
  return all;
}

/// The last axis is innermost, so that its sums can be tabulated apart from the others.
Expr series_formula(const ChebyshevSeries& series, const std::vector<std::vector<Expr>>& polynomials,
                    int axis, Index first) {
  if (axis == series.grid.axes()) return series.coefficients[first];
  std::vector<Expr> terms = {0};
  for (Index k = 0; k < series.grid.count(axis); ++k) {
    const Expr inner = series_formula(series, polynomials, axis + 1, first + k * series.grid.stride(axis));
    if (!inner.is(0)) terms.push_back(polynomials[axis][k] * inner);
  }
  return reduce(Op::kAdd, terms);
}

class PriorFitter {
 public:
  PriorFitter(const Spec& spec, const Setting& setting, const RunContext& context)
      : parameters_(std::make_shared<const OpenParameters>(spec, setting)), context_(context) {
    const OpenParameters& all = *parameters_;
    if (all.size() > kMaxScalarParameters)
      throw InputError(fmt::format("{}: with a conditional prior, only `limit` takes over {} parameters",
                                   spec.file, kMaxScalarParameters));
    check_priors(all);
    const auto nuisances = std::span(all.all()).subspan(all.dimension());
    for (const OpenParameter& parameter : nuisances) {
      if (parameter.follows_rule() && !parameter.standard.is_bounded())
        refuse(parameter, "its range is unbounded; pick a finite one, or ask for the `limit`");
    }
    const bool needs_information = std::ranges::any_of(nuisances, &OpenParameter::follows_rule);
    prior_.emplace(parameters_, needs_information ? limiting_information(all, false, context) : nullptr,
                   all.dimension(), all.size(), context);
    number_variables();
  }

  FittedPriors run() {
    FittedPriors fitted;
    for (int k = 0; k < parameters_->size(); ++k) {
      const OpenParameter& parameter = (*parameters_)[k];
      Expr value = variables_[k];
      if (parameter.source->is_conditional) {
        const FittedPrior& prior = fitted[parameter.name] = fit(k);
        value = prior.dependence.value.value_or(value);
      }
      to_variables_.emplace_back(parameter.input, value);
    }
    return fitted;
  }

 private:
  [[noreturn]] static void refuse(const OpenParameter& parameter, const std::string& cause) {
    throw InputError(fmt::format("{}: {} cannot be integrated out at a finite n, since {}",
                                 parameter.source->place, parameter.name, cause));
  }

  /// As an Instance does: those of interest, and then the others as in the file.
  void number_variables() {
    const OpenParameters& all = *parameters_;
    const auto key = [&](int k) { return std::tuple(k >= all.dimension(), all[k].source, k); };
    for (int k = 0; k < all.size(); ++k) {
      int before = 0;
      for (int other = 0; other < all.size(); ++other) before += static_cast<int>(key(other) < key(k));
      variables_.push_back(Expr::variable(before));
    }
  }

  [[nodiscard]] SeriesAxis axis_of(int k, const OpenParameter& user) const {
    const OpenParameter& parameter = (*parameters_)[k];
    const OpenRange range = parameter.is_listed()
                                ? OpenRange{parameter.values.front(), parameter.values.back()}
                                : parameter.standard;
    if (!range.is_bounded())
      refuse(user,
             fmt::format("its prior changes its shape, and the range of {} is unbounded; pick a finite one",
                         parameter.name));
    return {k, variables_[k], range};
  }

  /// A function of the positions of these parameters, as a formula in their variables. It adds to the error.
  Expr fit_formula(const std::vector<int>& arguments, const OpenParameter& user,
                   const std::function<double(const Point&)>& function, double& error) const {
    std::vector<SeriesAxis> axes;
    for (const int k : arguments) {
      const SeriesAxis axis = axis_of(k, user);
      if (axis.range.low < axis.range.high) axes.push_back(axis);
    }
    const auto at_arguments = [&](std::span<const double> at) {
      Point positions = prior_->anchor();
      for (std::size_t d = 0; d < axes.size(); ++d) {
        const double value = axes[d].value_at(at[d]);
        positions[axes[d].parameter] =
            (*parameters_)[axes[d].parameter].is_listed() ? value : axes[d].range.position(value);
      }
      const double found = function(positions);
      if (!std::isfinite(found))
        refuse(user, "its prior is 0 or undefined in a part of the box of the ranges");
      return found;
    };
    const ChebyshevSeries series =
        fit_chebyshev(static_cast<int>(axes.size()), at_arguments, kFitTolerance, context_);
    error += series.error;
    std::vector<std::vector<Expr>> polynomials;
    polynomials.reserve(axes.size());
    for (int d = 0; d < std::ssize(axes); ++d)
      polynomials.push_back(chebyshev_polynomials(axes[d].argument(), series.grid.count(d)));
    return series_formula(series, polynomials, 0, 0);
  }

  /// The powers of the distances from the ends that the density has there.
  [[nodiscard]] Expr log_poles(int k) const {
    const std::shared_ptr<const LineDensity> density = prior_->line(k, prior_->anchor());
    const OpenRange& range = (*parameters_)[k].standard;
    Expr total = 0;
    for (const int side : {-1, 1}) {
      const Tail& tail = density->tail(side);
      const double power = tail.is_settled && !tail.is_explosive() ? -tail.slope - 1 : 0;
      // A stated prior's own formula has its zeros, which may come and go with its parents.
      if (power < 0 || (power > 0 && !(*parameters_)[k].law))
        total += power * log(side * (range.end(side) - variables_[k]));
    }
    return total;
  }

  FittedPrior fit(int k) {
    const OpenParameter& parameter = (*parameters_)[k];
    const Expr& variable = variables_[k];
    const Expr low = substitute(parameter.ends.low, to_variables_),
               high = substitute(parameter.ends.high, to_variables_);
    const std::vector<int> parents = prior_->block_of(k).parents_of(k);
    FittedPrior fitted;
    if (parameter.moves()) {
      fitted.dependence.value = parameter.standard.is_bounded()
                                    ? low + (high - low) * variable
                                    : (parameter.standard.low == 0 ? low : high) + variable;
    }
    if (parameter.has_whole_law && !parents.empty()) {
      if (const auto form = symmetric_location_scale(parameter.law->with(to_variables_))) {
        return {form->standard.with({{parameter.law->variable, variable}}),
                {form->location + form->scale * variable}};
      }
    }
    if (prior_->line(k, prior_->anchor())->is_proper() != true)
      refuse(parameter,
             "its prior is not seen to be proper; keep its range away from where the information grows "
             "without bound");

    Expr log_density = parameter.law ? stated_log_density(k, parents, high - low, fitted.dependence)
                                     : reference_log_density(k, parents, fitted.dependence);
    fitted.prior =
        make_density(log_density, {parameter.standard.low, parameter.standard.high}, false, variable);
    if (parameter.follows_rule()) fitted.prior.breaks.clear();  // Those of clamping are on the ends.
    return fitted;
  }

  Expr stated_log_density(int k, const std::vector<int>& parents, const Expr& width,
                          Dependence& dependence) const {
    const OpenParameter& parameter = (*parameters_)[k];
    Substitution all = to_variables_;
    all.emplace_back(parameter.input, dependence.value.value_or(variables_[k]));
    const Expr log_prior = substitute(parameter.log_prior(), all);
    if (parents.empty()) return log_prior;
    std::ignore = axis_of(k, parameter);
    if (parameter.law->family == &families::uniform()) return 0;
    // Over the width, the mass stays smooth where the range shrinks to a point.
    const auto log_mean_density = [&](const Point& at) {
      return prior_->log_mass(prior_->block_of(k), at) -
             parameters_->log_stretch(k, parameters_->values_at(at));
    };
    const Expr conditional =
        parameter.has_whole_law
            ? log_prior + (dependence.value ? log(width) : 0)
            : log_prior - fit_formula(parents, parameter, log_mean_density, dependence.error);
    const Expr poles = log_poles(k);
    dependence.log_tilt = conditional - poles;
    dependence.guide = atan(exp(conditional / 2));
    return poles;
  }

  Expr reference_log_density(int k, std::vector<int> arguments, Dependence& dependence) const {
    const OpenParameter& parameter = (*parameters_)[k];
    const auto conditional = [&](const Point& at) {
      const std::shared_ptr<const LineDensity> density = prior_->line(k, at);
      if (density->is_proper() != true)
        refuse(parameter, "its prior is improper at some values of the others");
      return density->log_at(at[k]) - density->log_mass() - parameter.standard.log_slope(at[k]);
    };
    const Expr poles = log_poles(k);
    const auto smooth_part = [&, of_poles = Function(poles)](const Point& at) {
      Values values{};
      values[index_of(variables_[k])] = parameter.standard.at(at[k]);
      return conditional(at) - of_poles(values);
    };
    const Expr at_anchor = poles + fit_formula({k}, parameter, smooth_part, dependence.error);
    if (arguments.empty()) return at_anchor;

    const auto log_tilt = [&](const Point& at) {
      Point base = prior_->anchor();
      base[k] = at[k];
      return conditional(at) - conditional(base);
    };
    arguments.push_back(k);
    dependence.log_tilt = fit_formula(arguments, parameter, log_tilt, dependence.error);
    // The tilt has only the features of the laws, which are resolved anyway.
    for (const int argument : arguments) dependence.guide += atan(variables_[argument]);
    return at_anchor;
  }

  std::shared_ptr<const OpenParameters> parameters_;
  const RunContext& context_;
  std::optional<OrderedPrior> prior_;
  std::vector<Expr> variables_;  ///< Of each parameter.
  Substitution to_variables_;    ///< From the inputs of those that are done, to their values.
};

}  // namespace

Spec with_fitted_priors(const Spec& spec, const RunContext& context) {
  Spec fitted = spec;
  if (!spec.has_conditional_parameters()) return fitted;
  const bool changes_with_n = std::ranges::any_of(
      spec.parameters, [&](const Parameter& parameter) { return spec.mentions(parameter, "n"); });
  using Key = std::pair<std::optional<Index>, std::map<std::string, double>>;
  // The members of a batch come in order, so the last one is all that is worth keeping.
  const auto last = std::make_shared<std::pair<Key, std::shared_ptr<const FittedPriors>>>();
  fitted.fit_priors = [given = std::make_shared<const Spec>(spec), &context, changes_with_n,
                       last](const Setting& setting) {
    const Key key(changes_with_n ? setting.n : std::nullopt, setting.values);
    if (last->second && last->first == key) return last->second;
    try {
      *last = {key, std::make_shared<const FittedPriors>(PriorFitter(*given, setting, context).run())};
    } catch (const NotComputable& error) {
      throw InputError(
          fmt::format("{}: the nuisance parameters have no prior: {}", given->file, error.what()));
    }
    return last->second;
  };
  return fitted;
}

}  // namespace pirp::asymptotics
