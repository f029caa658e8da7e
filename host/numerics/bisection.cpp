#include "host/numerics/bisection.hpp"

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

}  // namespace pirp
