#include "host/numerics/bisection.hpp"

#include <algorithm>
#include <boost/math/tools/roots.hpp>

namespace pirp {

Bracket bisect(Bracket bracket, const std::function<bool(double)>& holds,
               const std::function<bool(const Bracket&)>& is_narrow, int most_halvings) {
  if (!(std::abs(bracket.inside - bracket.outside) > 0)) return bracket;
  const bool ascending = bracket.inside < bracket.outside;
  const auto oriented = [&](double low, double high) {
    return ascending ? Bracket{low, high} : Bracket{high, low};
  };
  // The ends are known, and may be places where the condition cannot be tested.
  const auto side = [&](double x) {
    return x == bracket.inside || (x != bracket.outside && holds(x)) ? -1.0 : 1.0;
  };
  const auto done = [&](double low, double high) { return is_narrow && is_narrow(oriented(low, high)); };
  constexpr std::uintmax_t kForTheEnds = 3;  // Boost counts these among its iterations.
  std::uintmax_t iterations = most_halvings + kForTheEnds;
  const auto [low, high] =
      boost::math::tools::bisect(side, std::min(bracket.inside, bracket.outside),
                                 std::max(bracket.inside, bracket.outside), done, iterations);
  return oriented(low, high);
}

double find_root(const std::function<double(double)>& function, double from, double to) {
  const auto [low, high] = std::minmax({from, to});
  const double at_low = function(low), at_high = function(high);
  if (!((at_low < 0 && at_high > 0) || (at_low > 0 && at_high < 0)))
    return std::abs(at_low) < std::abs(at_high) ? low : high;
  // Enough to halve through many decades to the last bit, where interpolation is of no help.
  std::uintmax_t most_values = 400;
  const auto [left, right] = boost::math::tools::toms748_solve(
      function, low, high, at_low, at_high, boost::math::tools::eps_tolerance<double>(), most_values);
  return std::abs(function(left)) < std::abs(function(right)) ? left : right;
}

}  // namespace pirp
