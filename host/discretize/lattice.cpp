#include "host/discretize/lattice.hpp"

#include <algorithm>
#include <numeric>

namespace pirp::model {
namespace {

using Masses = std::vector<double>;

[[noreturn]] void give_up(const std::string& cause) {
  throw CannotDiscretize(
      cause + ", so the exact law is out of reach; approximation = \"normal\" gives the central limit law");
}

double mean_of(const Masses& masses, const std::vector<double>& values) {
  return std::inner_product(masses.begin(), masses.end(), values.begin(), 0.0);
}

/// Of components i and j of the sums.
double covariance_of(const Sums& sums, const Masses& masses, const std::vector<std::vector<double>>& features,
                     std::size_t i, std::size_t j) {
  double total = 0;
  for (std::size_t part = 0; part < sums.parts.size(); ++part) {
    const auto &a = features[part * sums.components.size() + i],
               &b = features[part * sums.components.size() + j];
    const double mean_a = mean_of(masses, a), mean_b = mean_of(masses, b);
    for (std::size_t k = 0; k < masses.size(); ++k)
      total += sums.parts[part].count * masses[k] * (a[k] - mean_a) * (b[k] - mean_b);
  }
  return total;
}

/// The greatest step of which all the gaps are whole multiples, by Euclid's algorithm.
double common_step(const std::vector<double>& gaps) {
  const double noise = 1e-9 * std::ranges::max(gaps);
  double step = 0;
  for (double gap : gaps) {
    while (gap > noise) step = std::exchange(gap, std::abs(std::remainder(step, gap)));
  }
  if (step == 0) return 1;
  step = std::ranges::max(gaps) / std::round(std::ranges::max(gaps) / step);
  const auto is_off = [&](double gap) { return std::abs(std::remainder(gap, step)) > 1e-8 * step; };
  if (std::ranges::any_of(gaps, is_off)) give_up("the values of a sum lie on no lattice");
  return step;
}

/// The next size that transforms quickly.
int smooth_size(double least) {
  if (!(least < 1 << 24)) give_up("a sum spreads too widely for its finest detail");
  for (int size = 4 * static_cast<int>(std::ceil(least / 4));; size += 4) {
    int rest = size;
    for (const int prime : {2, 3, 5}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return size;
  }
}

/// One part's draws of one feature, refined so that the tail in question is the upper one.
struct Tail {
  double count, highest;  ///< Less the mean. All but a negligible share of samples stay below it.
  std::vector<std::pair<double, double>> deviations;  ///< With their masses, descending.

  Tail(double count, const Masses& masses, const std::vector<double>& values, double side, double log_odds)
      : count(count) {
    const double mean = mean_of(masses, values);
    for (std::size_t k = 0; k < masses.size(); ++k)
      deviations.emplace_back(side * (values[k] - mean), masses[k]);
    std::ranges::sort(deviations, std::greater());
    double spare = std::exp(-log_odds) / count;
    deviations.erase(deviations.begin(),
                     std::ranges::find_if(deviations, [&](auto& d) { return (spare -= d.second) < 0; }));
    highest = std::max(0.0, deviations[0].first);
  }
};

/// Chernoff's bound on how far a sum strays above its mean.
double chernoff(const std::vector<Tail>& tails, double variance, double log_odds) {
  double best = 0, highest = 0;
  for (const Tail& tail : tails) best += tail.count * tail.highest, highest = std::max(highest, tail.highest);
  const double start = 2 * std::min(std::sqrt(2 * log_odds / variance), 4 * log_odds / highest);
  for (int trial = 0; trial < 10 && best > 0; ++trial) {
    const double rate = start * std::pow(0.6, trial);
    double bound = log_odds;
    for (const Tail& tail : tails) {
      double excess = 0;
      for (const auto& [deviation, mass] : tail.deviations) excess += mass * std::expm1(rate * deviation);
      bound += tail.count * std::log1p(excess);
    }
    best = std::min(best, bound / rate);
  }
  return best;
}

}  // namespace

Lattice::Lattice(const Sums& sums, const Law& draw, const OutputGrid& grid, const Region& region,
                 double fineness, double log_odds)
    : sums_(sums), variable_(index_of(draw.variable)), axes_(sums.components.size()) {
  const std::size_t components = axes_.size();
  std::vector<Expr> all;
  for (std::size_t j = 0; j < components; ++j) axes_[j] = {sums.components[j].role, true};
  for (Sums::Part& part : sums_.parts) {
    for (std::size_t j = 0; j < components; ++j) {
      axes_[j].whole &= draw.discrete || derivative(part.features[j], draw.variable).is(0);
      all.push_back(part.features[j] = substitute(part.features[j], grid.to_position()));
    }
  }
  features_ = Function(all);

  const Nodes nodes = grid.nodes(grid.kind() == OutputGrid::kCells ? 8 : 3);
  const Function log_mass(select(grid.band(std::ranges::max(nodes.widths)).contains(draw.variable),
                                 grid.log_mass(Expr::variable(kColumnWeight)), -kInfinity));
  const auto law_at = [&](Values at) {
    Masses masses;
    for (std::size_t k = 0; k < nodes.positions.size(); ++k) {
      at[variable_] = nodes.positions[k];
      at[kColumnWeight] = nodes.widths[k];
      masses.push_back(log_mass(at) + nodes.log_weights[k]);
    }
    const double top = std::ranges::max(masses);
    for (double& mass : masses) mass = std::exp(mass - top);
    const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
    if (!std::isfinite(total))
      throw CannotDiscretize("the density of a draw is undefined, infinite or without mass");
    for (double& mass : masses) mass /= total;
    return masses;
  };
  const ProbeGrid probe(region, draw.parents(), std::popcount(draw.parents()) > 1 ? 81 : 17);
  std::vector<Masses> laws;
  std::vector<Index> places;
  for (Index i = 0; i < probe.size(); ++i) {
    if (Values at{}; probe.place(probe.fractions(i), at)) laws.push_back(law_at(at)), places.push_back(i);
  }
  if (laws.empty()) give_up("the domain is too thin");
  shear(laws, features_at(nodes.positions));
  const Features features = features_at(nodes.positions);
  references_.resize(features.size());
  extremes_.assign(features.size(), {kInfinity, -kInfinity});

  for (std::size_t j = 0; j < components; ++j) {
    choose_step(j, laws, features, fineness);
    LatticeAxis& axis = axes_[j];
    double stray[2] = {}, ends[2] = {};
    for (const int upper : {0, 1}) {
      const double side = 2 * upper - 1;
      const auto mean = [&](const Masses& masses) {
        double total = 0;
        for (std::size_t p = 0; p < sums.parts.size(); ++p)
          total += sums.parts[p].count * mean_of(masses, features[p * components + j]);
        return side * total;
      };
      for (const Masses& masses : laws) {
        std::vector<Tail> tails;
        for (std::size_t p = 0; p < sums.parts.size(); ++p) {
          const std::vector<double>& values = features[p * components + j];
          const double extreme =
              mean_of(masses, values) +
              side * tails.emplace_back(sums.parts[p].count, masses, values, side, log_odds).highest;
          auto& [low, high] = extremes_[p * components + j];
          low = std::min(low, extreme), high = std::max(high, extreme);
        }
        stray[upper] =
            std::max(stray[upper], chernoff(tails, covariance_of(sums_, masses, features, j, j), log_odds));
      }
      const Index best = places[std::ranges::max_element(laws, {}, mean) - laws.begin()];
      ends[upper] = side * (probe.climb(best, [&](const Values& at) { return mean(law_at(at)); }) +
                            1.05 * stray[upper]);
    }
    axis.window = smooth_size(1.1 * (stray[0] + stray[1]) / axis.step + 3);
    axis.below = (stray[0] + (axis.window * axis.step - stray[0] - stray[1]) / 2) / axis.step;
    if (!((ends[1] - ends[0]) / axis.step < kMaxNodes)) give_up("a sum needs too many values");
    axis.first = std::llround((ends[0] - axis.origin) / axis.step) - 1;
    axis.last = std::llround((ends[1] - axis.origin) / axis.step) + 1;
    if (axis.role != Role::kFixed) continue;
    const double cell = (sums.components[j].fixed - axis.origin) / axis.step;
    if (std::abs(cell - std::round(cell)) > 1e-6)
      sums.components[j].source->fail("the statistic cannot take the value that it is fixed at");
    axis.first = axis.last = std::llround(cell);
  }
}

Lattice::Features Lattice::features_at(std::span<const double> positions) const {
  Features all(features_.outputs());
  std::vector<double> row(all.size());
  Values at{};
  for (const double position : positions) {
    at[variable_] = position;
    features_(at, row);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!std::isfinite(row[i]))
        sums_.components[i % axes_.size()].source->fail("the statistic is not finite for every draw");
      all[i].push_back(row[i]);
    }
  }
  return all;
}

/// Takes from each continuous part of T its mean regression on the sums before it. That loses nothing, and
/// lets a coarser lattice serve.
void Lattice::shear(const std::vector<Masses>& laws, const Features& original) {
  Features features = original;
  const std::size_t components = axes_.size();
  for (std::size_t j = 1; j < components; ++j) {
    for (std::size_t i = 0; i < j && !axes_[j].whole && axes_[j].role == Role::kTarget; ++i) {
      std::vector<double> slopes;
      for (const Masses& masses : laws) {
        const double slope =
            covariance_of(sums_, masses, features, i, j) / covariance_of(sums_, masses, features, i, i);
        if (std::isfinite(slope)) slopes.push_back(slope);
      }
      if (slopes.empty()) continue;
      std::ranges::sort(slopes);
      const double slope = slopes[slopes.size() / 2];
      for (std::size_t p = 0; p < sums_.parts.size(); ++p) {
        sums_.parts[p].features[j] += -slope * sums_.parts[p].features[i];
        std::vector<double>& values = features[p * components + j];
        std::ranges::transform(values, features[p * components + i], values.begin(),
                               [&](double a, double b) { return a - slope * b; });
      }
    }
  }
  std::vector<Expr> all;
  for (const Sums::Part& part : sums_.parts)
    all.insert(all.end(), part.features.begin(), part.features.end());
  features_ = Function(all);
}

void Lattice::choose_step(std::size_t j, const std::vector<Masses>& laws, const Features& features,
                          double fineness) {
  LatticeAxis& axis = axes_[j];
  std::vector<double> gaps;
  for (std::size_t p = 0; p < sums_.parts.size(); ++p) {
    const std::vector<double>& values = features[p * axes_.size() + j];
    const double reference = references_[p * axes_.size() + j] =
        axis.whole ? values[0] : mean_of(laws[0], values);
    axis.origin += sums_.parts[p].count * reference;
    for (const double value : values) gaps.push_back(std::abs(value - reference));
  }
  if (axis.whole) {
    axis.step = common_step(gaps);
    return;
  }
  if (axis.role == Role::kFixed) {
    references_[j] += (sums_.components[j].fixed - axis.origin) / sums_.parts[0].count;
    axis.origin = sums_.components[j].fixed;
  }
  double least = kInfinity;
  for (const Masses& masses : laws) {
    // Draws that hardly any sample holds may dominate the variance, but do not widen the density's peak.
    Features usual = features;
    for (std::size_t i = 0; i < usual.size(); ++i) {
      const double mean = mean_of(masses, usual[i]), count = sums_.parts[i / axes_.size()].count;
      const auto end = [&](double side) {
        return mean + side * Tail(count, masses, features[i], side, 4).deviations[0].first;
      };
      const double low = end(-1), high = std::max(low, end(1));
      for (double& value : usual[i]) value = std::clamp(value, low, high);
    }
    const double variance = covariance_of(sums_, masses, usual, j, j);
    least = std::min(least, variance);
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const double shared = covariance_of(sums_, masses, usual, i, j);
      if (i != j)
        least = std::min(least, variance - shared * shared / covariance_of(sums_, masses, usual, i, i));
    }
  }
  axis.step = std::sqrt(std::max(least, 0.0)) / fineness;
}

double Lattice::cells_between(double from, double to) const {
  const Features ends = features_at(std::array{from, (from + to) / 2, to});
  double cells = 0;
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const LatticeAxis& axis = axes_[i % axes_.size()];
    const auto at = [&](int k) { return std::clamp(ends[i][k], extremes_[i].first, extremes_[i].second); };
    if (!axis.whole)
      cells = std::max(cells, 2 * std::max(std::abs(at(1) - at(0)), std::abs(at(2) - at(1))) / axis.step);
  }
  return cells;
}

SumProgram Lattice::program(const Nodes& nodes) const {
  constexpr double kMostWork = 4e8;
  const std::size_t components = axes_.size(), unused = SumProgram::kMaxComponents - components;
  SumProgram program{.nodes = static_cast<int>(nodes.positions.size())};
  double work = program.nodes / 2.0;
  for (std::size_t j = 0; j < components; ++j) work *= program.sizes[unused + j] = axes_[j].window;
  if (work > kMostWork) give_up("the sums spread too widely for their finest detail");
  const Features features = features_at(nodes.positions);
  for (std::size_t p = 0; p < sums_.parts.size(); ++p) {
    program.counts.push_back(sums_.parts[p].count);
    for (int k = 0; k < program.nodes; ++k) {
      program.steps.resize(program.steps.size() + unused);
      for (std::size_t j = 0; j < components; ++j) {
        const double step =
            (features[p * components + j][k] - references_[p * components + j]) / axes_[j].step;
        program.steps.push_back(axes_[j].whole ? std::round(step) : step);
      }
    }
  }
  return program;
}

}  // namespace pirp::model
