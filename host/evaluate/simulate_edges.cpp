// Where the support moves, the posterior is about 1 / n wide and has sharp edges, so no one rule serves every
// sample. Each sample's own interval is found, and integrated over.
#include <algorithm>
#include <boost/math/interpolators/cardinal_cubic_b_spline.hpp>
#include <numbers>

#include "host/asymptotics/assumptions.hpp"
#include "host/evaluate/simulation.hpp"
#include "host/model/quadrature/quadrature.hpp"
#include "host/numerics/bisection.hpp"
#include "host/numerics/gauss_legendre.hpp"
#include "host/numerics/vectors.hpp"
#include "host/numerics/weights.hpp"

namespace pirp::evaluation {
namespace {

using namespace model;

/// In one sample, whose draws may all have to be kept.
constexpr Index kMostDraws = 10'000'000;
/// The size of the prior's rule. R is smooth in the source, so its error is far below that of simulation.
constexpr double kSources = 128;
/// The posterior ends where it has fallen by this in its logarithm, to 1e-8.
constexpr double kPosteriorDepth = 18;
/// That end is found to this share of its distance from the source, or else in so many halvings.
constexpr double kEndAccuracy = 1e-3;
constexpr int kMostEndHalvings = 40;
/// Each side of the source has two panels of this many nodes. The posterior falls about exponentially, so the
/// first panel is the shorter.
constexpr int kPosteriorNodes = 8;
constexpr double kFirstPanelShare = 1.0 / 8;

/// Where the prior's log density is this far below its mean, a source may lie far from its samples'
/// posteriors.
constexpr double kUnlikelySource = 2;

/// What the likelihood needs of a sample.
struct Summaries {
  double least = kInfinity, most = -kInfinity;
  std::vector<double> sums;  ///< Of each feature, or else the draws themselves.
};

class EdgeModel {
 public:
  EdgeModel(const Instance& instance, const AnyPrior& prior)
      : law_(instance.observation.value_or(Law{})),
        range_(instance.domain.axes[0]),
        n_(instance.n.value_or(1)),
        prior_(prior),
        rule_(prior.rule(Point{kSources})) {
    if (n_ > kMostDraws && !is_uniform()) throw NotComputable("n is too large to draw whole samples");
    const std::optional<NaturalForm> form = natural_form(law_);
    std::vector<Expr> features, parts = {law_.support.low, law_.support.high, form ? form->log_scale : 0};
    for (const Term& term : form ? form->terms : std::vector<Term>()) {
      features.push_back(term.feature);
      parts.push_back(term.coefficient);
    }
    parts_ = Function(parts);
    features_ = Function(features);
    if (!form) log_density_ = Function(law_.log_density_anywhere());
    if (!law_.normalized) tabulate_normalizer();
    for (Index j = 0; j < rule_.size() && !prior.is_discrete(); ++j) {
      const double log_density = prior.log_density(rule_.points[j]);
      if (std::isfinite(log_density)) mean_log_prior_ += rule_.weights[j] * log_density;
    }
  }

  [[nodiscard]] const DiscreteMeasure& rule() const { return rule_; }

  [[nodiscard]] Trial trial(double theta) const {
    const Law here = law_.with(at_point({&theta, 1}));
    const bool is_unlikely =
        !prior_.is_discrete() && prior_.log_density({&theta, 1}) < mean_log_prior_ - kUnlikelySource;
    return [this, theta, is_unlikely, draw = Sampler(here), support = here.support](Random& random) {
      const Summaries sample = is_uniform() ? extremes(support, random) : summarize(draw, random);
      return log_likelihood(theta, sample) -
             log_evidence(is_unlikely ? likeliest(theta, sample) : theta, sample);
    };
  }

 private:
  [[nodiscard]] bool is_uniform() const { return !law_.discrete && !law_.log_density.uses(law_.variable); }

  /// A cubic spline in the angle of a Section, in which the normaliser is smooth up to the range's ends.
  void tabulate_normalizer() {
    constexpr int kKnots = 256;
    std::vector<double> logs;
    for (int i = 0; i <= kKnots; ++i) {
      const double theta = Section{range_.low, range_.high}.at(static_cast<double>(i) / kKnots);
      logs.push_back(quadrature(law_.with(at_point({&theta, 1}))).log_total);
    }
    log_normalizer_.emplace(logs.data(), logs.size(), 0, std::numbers::pi / 2 / kKnots);
  }

  /// The least and the greatest of uniform draws have a known law, which saves drawing the rest.
  [[nodiscard]] Summaries extremes(const SymbolicInterval& support, Random& random) const {
    const auto highest_of = [&](Index count) {
      return count == 0 ? 0
                        : std::exp(-std::exponential_distribution<>()(random) / static_cast<double>(count));
    };
    const double most = highest_of(n_), least = most * (1 - highest_of(n_ - 1));
    return {std::lerp(support.low.value(), support.high.value(), least),
            std::lerp(support.low.value(), support.high.value(), most)};
  }

  [[nodiscard]] Summaries summarize(const Sampler& draw, Random& random) const {
    Summaries sample{.sums = Point(features_.outputs())};
    Point features(features_.outputs());
    Values at{};
    for (Index i = 0; i < n_; ++i) {
      const double x = at[kDraw] = draw(random);
      sample.least = std::min(sample.least, x);
      sample.most = std::max(sample.most, x);
      if (log_density_) sample.sums.push_back(x);
      if (!features.empty()) features_(at, features);
      for (std::size_t k = 0; k < features.size(); ++k) sample.sums[k] += features[k];
    }
    return sample;
  }

  [[nodiscard]] double log_likelihood(double theta, const Summaries& sample) const {
    thread_local Point parts;
    parts.resize(parts_.outputs());
    parts_({&theta, 1}, parts);
    if (!(parts[0] <= sample.least && sample.most <= parts[1])) return -kInfinity;
    if (log_normalizer_)
      parts[2] -= (*log_normalizer_)(std::asin(std::sqrt((theta - range_.low) / range_.width())));
    const double constant = static_cast<double>(n_) * parts[2];
    if (!log_density_) return constant + dot(sample.sums, std::span(parts).subspan(3));
    Values at{theta};
    double total = constant;
    for (const double x : sample.sums) {
      at[kDraw] = x;
      total += (*log_density_)(at);
    }
    return total;
  }

  [[nodiscard]] double log_joint(double theta, const Summaries& sample) const {
    if (theta < range_.low || theta > range_.high) return -kInfinity;
    const double likelihood = log_likelihood(theta, sample);
    return likelihood > -kInfinity ? likelihood + prior_.log_density({&theta, 1}) : -kInfinity;
  }

  /// Of the source and the prior's nodes, the one where the posterior is highest.
  [[nodiscard]] double likeliest(double source, const Summaries& sample) const {
    std::pair best(log_joint(source, sample), source);
    for (const double node : rule_.points.values) {
      if (const double found = log_joint(node, sample); found > best.first) best = {found, node};
    }
    return best.second;
  }

  /// How far the posterior stays above the floor, to one side of `theta`.
  [[nodiscard]] double reach(double theta, double side, double floor, const Summaries& sample) const {
    const auto matters = [&](double offset) { return log_joint(theta + side * offset, sample) > floor; };
    Bracket bracket{0, range_.width() / static_cast<double>(n_)};
    while (matters(bracket.outside)) bracket = {bracket.outside, 2 * bracket.outside};
    const auto is_narrow = [](const Bracket& b) { return b.outside - b.inside <= kEndAccuracy * b.inside; };
    bracket = bisect(bracket, std::cref(matters), is_narrow, kMostEndHalvings);
    return (bracket.inside + bracket.outside) / 2;
  }

  /// log m(x), for a sample whose posterior lies about `theta`.
  [[nodiscard]] double log_evidence(double theta, const Summaries& sample) const {
    std::vector<double> logs;
    if (prior_.is_discrete()) {
      for (Index j = 0; j < rule_.size(); ++j)
        logs.push_back(std::log(rule_.weights[j]) + log_likelihood(rule_.points[j][0], sample));
      return log_sum_exp(logs);
    }
    const double floor = log_joint(theta, sample) - kPosteriorDepth;
    const GaussLegendre& gauss = GaussLegendre::of(kPosteriorNodes);
    logs.reserve(4 * gauss.nodes.size());
    for (const double side : {-1, 1}) {
      const double end = reach(theta, side, floor, sample), split = kFirstPanelShare * end;
      for (const auto& [from, to] : {std::pair(0.0, split), std::pair(split, end)}) {
        const double half = (to - from) / 2;
        for (int i = 0; i < kPosteriorNodes; ++i) {
          const double offset = from + half * (1 + gauss.nodes[i]);
          logs.push_back(std::log(half * gauss.weights[i]) + log_joint(theta + side * offset, sample));
        }
      }
    }
    return log_sum_exp(logs);
  }

  Law law_;
  Axis range_;
  Index n_;
  const AnyPrior& prior_;
  DiscreteMeasure rule_;
  double mean_log_prior_ = 0;
  Function parts_;  ///< The support's ends, the constant term of the log density, and each feature's factor.
  Function features_;
  std::optional<Function> log_density_;  ///< Where it does not separate into features.
  std::optional<boost::math::interpolators::cardinal_cubic_b_spline<double>> log_normalizer_;
};

}  // namespace

bool has_moving_edges(const Instance& instance) {
  const std::optional<Law>& law = instance.observation;
  return law && !law->discrete && instance.dimension == 1 && law->parents() == 1 &&
         (law->support.low.mask() | law->support.high.mask()) != 0;
}

Simulation simulate_edges(Instance instance, const AnyPrior& prior, const Table& at) {
  asymptotics::check_laws(instance);
  const auto model = std::make_shared<const EdgeModel>(instance, prior);
  Point sources = model->rule().points.values;
  sources.insert(sources.end(), at.values.begin(), at.values.end());
  return {model->rule().weights, [model, sources](Index source) { return model->trial(sources[source]); }};
}

}  // namespace pirp::evaluation
