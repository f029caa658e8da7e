#include "host/numerics/lines.hpp"

#include <algorithm>
#include <array>
#include <boost/math/tools/minima.hpp>
#include <mutex>
#include <numbers>

#include "host/numerics/square_roots.hpp"

namespace pirp::limits {
namespace {

using std::numbers::pi;

Gauss make_gauss(int count) {
  Gauss rule{.transform = zeros(count, count)};
  std::vector<double> p(count + 1);
  for (int i = 0; i < count; ++i) {
    double x = -std::cos(pi * (i + 0.75) / (count + 0.5)), slope = 0;
    for (int round = 0; round < 6; ++round) {
      legendre(x, p);
      slope = count * (p[count - 1] - x * p[count]) / (1 - x * x);
      x -= p[count] / slope;
    }
    rule.nodes.push_back(x);
    rule.weights.push_back(2 / ((1 - x * x) * slope * slope));
    for (int k = 0; k < count; ++k) rule.transform[k][i] = (k + 0.5) * rule.weights[i] * p[k];
  }
  return rule;
}

/// Pairs of a place and a value, in order of place.
using Scan = std::vector<std::pair<double, double>>;

/// Adds the lowest place near the lowest one scanned, which finds a sliver of the domain between two of them.
void deepen(Scan& scan, const std::function<double(double)>& excess) {
  const auto best = std::ranges::min_element(scan, {}, &Scan::value_type::second);
  const double low = (best == scan.begin() ? best : best - 1)->first;
  const double high = (best + 1 == scan.end() ? best : best + 1)->first;
  const auto [share, value] = boost::math::tools::brent_find_minima(
      [&](double share) { return excess(std::lerp(low, high, share)); }, 0.0, 1.0, 16);
  scan.emplace_back(std::lerp(low, high, share), value);
  std::ranges::sort(scan);
}

/// Not positive if some values of `axes` put the point inside, and otherwise how near they come.
double least_excess(const Domain& domain, Point& point, std::span<const int> axes) {
  if (axes.empty()) {
    double most = -kInfinity;
    for (const PointFunction& cut : domain.cuts) most = std::max(most, cut(point));
    return most;
  }
  const auto excess = [&](double x) {
    point[axes[0]] = x;
    return least_excess(domain, point, axes.subspan(1));
  };
  const Axis& axis = domain.axes[axes[0]];
  const int cells = axes.size() > 2 ? 2 : 8;
  Scan scan;
  for (int i = 0; i <= cells; ++i) {
    const double x = std::lerp(axis.low, axis.high, static_cast<double>(i) / cells);
    if (scan.emplace_back(x, excess(x)).second <= 0) return scan.back().second;
  }
  if (axes.size() <= 2) deepen(scan, excess);
  return std::ranges::min(scan, {}, &Scan::value_type::second).second;
}

}  // namespace

void legendre(double x, std::span<double> values) {
  values[0] = 1;
  for (int k = 1; k < std::ssize(values); ++k) {
    values[k] = ((2 * k - 1) * x * values[k - 1] - (k == 1 ? 0 : (k - 1) * values[k - 2])) / k;
  }
}

const Gauss& Gauss::of(int count) {
  static std::array<Gauss, kMostGaussNodes + 1> rules;
  static std::array<std::once_flag, kMostGaussNodes + 1> made;
  std::call_once(made.at(count), [&] { rules[count] = make_gauss(count); });
  return rules[count];
}

double Span::at(double u) const {
  const double root = std::sin(pi / 2 * std::min(u, 1 - u)), depth = (high - low) * root * root;
  return u < 0.5 ? low + depth : high - depth;
}

double Span::slope(double x) const { return pi * std::sqrt(x - low) * std::sqrt(high - x); }

std::vector<Span> spans(const Domain& domain, Point point, std::span<const int> axes) {
  constexpr int kCells = 32;
  const Axis& axis = domain.axes[axes[0]];
  if (domain.cuts.empty()) return {{axis.low, axis.high}};
  const auto excess = [&](double x) {
    point[axes[0]] = x;
    return least_excess(domain, point, axes.subspan(1));
  };
  const auto is_inside = [](const auto& entry) { return entry.second <= 0; };
  Scan scan;
  for (int i = 0; i <= kCells; ++i) {
    const double x = std::lerp(axis.low, axis.high, static_cast<double>(i) / kCells);
    scan.emplace_back(x, excess(x));
  }
  if (std::ranges::none_of(scan, is_inside)) deepen(scan, excess);
  const auto edge = [&](double inside, double outside) {
    for (int round = 0; round < 52; ++round) {
      const double middle = (inside + outside) / 2;
      (excess(middle) <= 0 ? inside : outside) = middle;
    }
    return inside;
  };
  std::vector<Span> found;
  for (auto first = scan.begin(); (first = std::find_if(first, scan.end(), is_inside)) != scan.end();) {
    const auto after = std::find_if_not(first, scan.end(), is_inside);
    const Span span{first == scan.begin() ? axis.low : edge(first->first, first[-1].first),
                    after == scan.end() ? axis.high : edge(after[-1].first, after->first)};
    if (span.high - span.low > 1e-14 * width(axis)) found.push_back(span);
    first = after;
  }
  return found;
}

}  // namespace pirp::limits
