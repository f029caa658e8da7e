// Where a condition stops holding.
#pragma once

#include <functional>

namespace pirp {

/// The condition holds at `inside`, and not at `outside`. Either may be the greater.
struct Bracket {
  double inside, outside;
};

/// Halves the bracket until `is_narrow` says so, or its ends are neighbouring doubles, or after
/// `most_halvings`.
Bracket bisect(Bracket bracket, const std::function<bool(double)>& holds,
               const std::function<bool(const Bracket&)>& is_narrow = {}, int most_halvings = 60);

}  // namespace pirp
