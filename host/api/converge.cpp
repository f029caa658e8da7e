#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "host/api/limit.hpp"
#include "host/api/model_report.hpp"

namespace pirp {
namespace {

using limits::Continuous;
using limits::Cubature;

/// The regret is wanted to this accuracy, and given if it is within kRoughRegret.
constexpr double kRegretTolerance = 1e-5, kRoughRegret = 1e-3;
/// The work that one regret may take: a second or two.
constexpr double kRegretWork = 2e9;

/// The point of the set nearest to an atom. Between two close points of a curve, that runs straight.
Point nearest_in_set(const Continuous& prior, const Domain& domain, std::span<const double> atom) {
  std::vector<Point> set = prior.set;
  for (Point& point : set) {
    for (std::size_t k = 0; k < point.size(); ++k)
      point[k] = (prior.set_axes >> k & 1) != 0 ? point[k] : atom[k];
  }
  std::ranges::sort(set, {}, [&](const Point& point) { return limits::distance(domain, point, atom); });
  Point best = set[0];
  for (std::size_t j = 1; prior.set_dimension > 0 && j < std::min<std::size_t>(set.size(), 6); ++j) {
    const double a = limits::distance(domain, set[0], atom), b = limits::distance(domain, set[j], atom);
    const double side = limits::distance(domain, set[0], set[j]);
    const double share = std::clamp((a * a - b * b) / (2 * side * side) + 0.5, 0.0, 1.0);
    Point foot = set[0];
    for (std::size_t k = 0; k < foot.size(); ++k) foot[k] = std::lerp(foot[k], set[j][k], share);
    if (side < 0.1 && limits::distance(domain, foot, atom) < limits::distance(domain, best, atom))
      best = foot;
  }
  return best;
}

/// Measures the finite-n priors of one series against one continuous prior.
class PriorComparison {
 public:
  PriorComparison(const Continuous& prior, const model::Instance& instance)
      : prior_(prior),
        marginals_(instance.dimension),
        counts_(instance.dimension, 48.0 / (1 << instance.dimension)) {
    for (int k = 0; k < instance.dimension; ++k) {
      for (const auto& piece : prior.pieces)
        marginals_[k].emplace_back(piece.weight, piece.density->marginal(k));
      counts_[k] = std::max(counts_[k], 3.0);
    }
  }

  [[nodiscard]] Distance distances(const Cubature& atoms, const model::Instance& instance) const {
    Distance found;
    std::vector<double> to_set(instance.dimension);
    for (Index i = 0; i < atoms.points.size() && !prior_.set.empty(); ++i) {
      const Point foot = nearest_in_set(prior_, instance.domain, atoms.points[i]);
      for (int k = 0; k < instance.dimension; ++k)
        to_set[k] += atoms.weights[i] * std::abs(atoms.points[i][k] - foot[k]);
    }
    for (int k = 0; k < instance.dimension && prior_.is_placed(); ++k) {
      const std::string& name = instance.parameters[k].name;
      const bool collapses = (prior_.set_axes >> k & 1) != 0;
      if (collapses) found.w1.emplace_back(name, to_set[k]);
      if (prior_.pieces.empty() || (collapses && !prior_.curved)) continue;
      const limits::Separation apart = limits::separation(limits::Distribution::of(atoms, k), marginals_[k]);
      if (!collapses) found.w1.emplace_back(name, apart.w1);
      found.kolmogorov.emplace_back(name, apart.kolmogorov);
    }
    if (prior_.constant && instance.n) {
      const double per_degree =
          std::log(static_cast<double>(*instance.n) / (2 * std::numbers::pi * std::numbers::e)) / 2;
      found.expansion = prior_.degrees * per_degree + *prior_.constant;
    }
    return found;
  }

  [[nodiscard]] bool has_regret() const { return !prior_.pieces.empty() && prior_.feasible; }

  /// I_n of the prior, unless its quadrature would take too long. Each n starts from the rule before.
  std::optional<double> information(const MeteredChannel& channel, Index n, const RunContext& context) {
    const std::vector<int> axes = limits::free_axes(prior_.pieces[0].density->domain());
    const double growth = last_n_ == 0 ? 1 : std::sqrt(static_cast<double>(n) / static_cast<double>(last_n_));
    Point start = counts_;
    for (double& count : start) count = std::max(3.0, count * std::min(growth, 4.0) / (last_n_ == 0 ? 1 : 2));
    const auto read = [&](const Point& counts) { return channel.read(prior_.rule(counts), {}, context); };
    const limits::Resolved found = limits::resolve(start, axes, kRegretTolerance, kRegretWork, read);
    if (found.error > kRoughRegret) return {};
    counts_ = found.counts;
    last_n_ = n;
    return found.values[0];
  }

 private:
  const Continuous& prior_;
  std::vector<std::vector<std::pair<double, limits::Distribution>>> marginals_;
  Point counts_;
  Index last_n_ = 0;
};

/// The members of a batch that differ only in n.
class Series {
 public:
  /// Whatever goes wrong here only costs the continuous priors.
  Series(const model::Instance& instance, const model::Setting& setting, const RunContext& context)
      : limit_{instance.given} {
    try {
      theory_ = continuous_priors(instance.spec, setting, context);
      limit_ = describe(theory_, instance, {});
      if (theory_.pirp) to_pirp_.emplace(*theory_.pirp, instance);
      if (theory_.limit) to_limit_.emplace(*theory_.limit, instance);
    } catch (const Stopped& stopped) {
      limit_ = {
          .given = instance.given, .reason = kStoppedBeforeLimit, .stop = Verdict(stopped.reason).stop()};
    } catch (const std::exception& error) {
      limit_.reason += fmt::format("The continuous priors could not be worked out: {}.", error.what());
    }
  }

  void measure(const RunContext& context, const model::Experiment& experiment, SolvedMember& member) {
    const model::Instance& instance = experiment.instance();
    const Cubature atoms{member.solution.points, member.solution.weights};
    Result& result = member.result;
    if (to_pirp_) result.to_pirp = to_pirp_->distances(atoms, instance);
    if (to_limit_) result.to_limit = to_limit_->distances(atoms, instance);
    if (result.to_limit && instance.n && result.converged())
      note_distance(*instance.n, *result.to_limit, instance);
    std::optional<MeteredChannel> channel;
    const auto add_regret = [&](std::optional<PriorComparison>& comparison,
                                std::optional<Distance>& distance) {
      if (!comparison || !distance || !comparison->has_regret()) return;
      std::string cause = "its quadrature would take too long";
      try {
        if (!channel) channel.emplace(context, experiment, member.resolution);
        if (const auto information = comparison->information(*channel, instance.n.value_or(1), context)) {
          distance->regret = result.lower - *information;
          return;
        }
      } catch (const Stopped& stopped) {
        limit_.stop = Verdict(stopped.reason).stop();
        cause = "the run was stopped";
      } catch (const std::exception& error) {
        cause = error.what();
      }
      const std::string note = "A regret is left out: " + cause + ".";
      if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
    };
    add_regret(to_limit_, result.to_limit);
    if (!theory_.agree) return add_regret(to_pirp_, result.to_pirp);
    if (result.to_pirp && result.to_limit) result.to_pirp->regret = result.to_limit->regret;
  }

  /// Fits the rate by least squares.
  [[nodiscard]] Limit conclusion() const {
    Limit found = limit_;
    if (log_distances_.size() < 2 || found.verdict.empty()) return found;
    double mean = 0, squares = 0, products = 0;
    for (const auto& [log_n, log_distance] : log_distances_)
      mean += log_n / static_cast<double>(log_distances_.size());
    for (const auto& [log_n, log_distance] : log_distances_) {
      squares += (log_n - mean) * (log_n - mean);
      products += (log_n - mean) * log_distance;
    }
    found.rate = -products / squares;
    found.verdict.pop_back();
    found.verdict += *found.rate > 0.005
                         ? fmt::format("; over these n the distance falls like n^-{:.2f}.", *found.rate)
                         : "; over these n the distance does not yet fall.";
    return found;
  }

 private:
  void note_distance(Index n, const Distance& distance, const model::Instance& instance) {
    double total = 0;
    for (const auto& [name, w1] : distance.w1) {
      total += w1 / limits::width(*std::ranges::find(instance.parameters, name, &model::FreeParameter::name));
    }
    if (total > 1e-9) log_distances_[std::log(static_cast<double>(n))] = std::log(total);
  }

  limits::Theory theory_;
  Limit limit_;
  std::optional<PriorComparison> to_pirp_, to_limit_;
  std::map<double, double> log_distances_;
};

}  // namespace

Report converge(const Model& model, const Options& options) {
  const model::Spec& spec = model.spec();
  Command command(options);
  const RunContext& context = command.context();
  const std::vector<model::Setting> settings = model::batch(spec);
  auto setting = settings.begin();
  std::optional<Series> series;
  std::vector<Limit> found;
  const auto visit = [&](const model::Experiment& experiment, SolvedMember& member) {
    command.add_notes(member.result.notes);
    if (!series) series.emplace(experiment.instance(), *setting, context);
    series->measure(context, experiment, member);
    if (++setting != settings.end() && setting->values == setting[-1].values) return;
    found.push_back(series->conclusion());
    series.reset();
  };
  std::vector<Result> results = solve_batch(spec, goal_of(spec, options), context, visit);
  Report report = report_on(model, command);
  report.results = std::move(results);
  report.limits = std::move(found);
  return report;
}

}  // namespace pirp
