// Where a condition stops holding, or a function changes sign.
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

/// Where a function changes sign between two places, by the method of Alefeld, Potra and Shi (1995). If it
/// does not, the end at which it is nearer 0.
double find_root(const std::function<double(double)>& function, double from, double to);

}  // namespace pirp
